#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/task.h"
#include "text/tokenizer.h"

namespace offhand::model {

// Cuts a text into passages of so many tokens, each at the strongest break that leaves it a fair
// length. They cover all of the text but the white space between them.
class PassageCutter {
 public:
  // `text` must outlive it.
  static Task<PassageCutter> read(const text::Tokenizer& tokenizer, std::string_view text);

  // The next passage, of at most `tokens` tokens as they fell in the whole text. Alone, it may
  // take more. It has at least one character, and is absent at the end.
  [[nodiscard]] std::optional<std::string_view> peek(std::size_t tokens) const;
  // Goes past a passage that `peek` gave.
  void take(std::string_view passage);

 private:
  enum class Break : std::uint8_t { in_grapheme, in_word, word, clause, sentence, paragraph };

  // Where a token starts, without its space.
  struct Place {
    std::uint32_t at;
    Break before;
  };

  class BreakReader;

  explicit PassageCutter(std::string_view text) : text_(text) {}

  std::string_view text_;
  std::vector<Place> places_;  // One for each token.
  std::size_t next_ = 0;       // An index of `places_`.
};

}  // namespace offhand::model
