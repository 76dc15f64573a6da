#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "english/sentences.h"

namespace offhand::decode {

enum class FinishReason : std::uint8_t { stop, length, max_sentences };

// As in a response's `finish_reason`.
std::string_view name_of(FinishReason reason);

struct TextLimits {
  std::vector<std::string> stop;
  std::size_t max_sentences = 0;  // 0 has no limit.
};

// Receives each new piece of the text: whole characters, never empty and never taken back.
using TextSink = std::function<void(std::string_view)>;

// Turns tokens' bytes into the text, holding back whatever a limit might still cut. Where it cuts
// does not depend on how the bytes were split into tokens.
class TextStream {
 public:
  TextStream(TextLimits limits, bool skip_leading_space, TextSink sink);

  // Returns a reason once a limit has ended the text. Nothing may be written after that.
  std::optional<FinishReason> write(std::string_view bytes);

  // Sends what was held back, and returns the whole text.
  std::string close();

 private:
  struct Stop {
    std::string text;
    std::size_t start = 0;  // The first place in `text_` where it may yet be found.
  };

  std::optional<FinishReason> read_character();
  [[nodiscard]] std::optional<std::size_t> find_stop();
  [[nodiscard]] std::size_t settled_length() const;
  void send_up_to(std::size_t end);

  std::vector<Stop> stops_;
  std::size_t max_sentences_;
  bool skip_leading_space_;
  TextSink sink_;
  english::SentenceCounter sentences_;
  std::string text_;
  std::size_t read_ = 0;  // These three are lengths of `text_`.
  std::size_t without_trailing_space_ = 0;
  std::size_t sent_ = 0;
};

}  // namespace offhand::decode
