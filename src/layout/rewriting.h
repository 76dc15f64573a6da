#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "english/words.h"

// A document's lines, tables and lists, found by rule.
namespace offhand::layout {

using english::Range;

// A text made of pieces of another, which knows where each came from.
class Rewriting {
 public:
  // `piece` stands for these bytes of the source, byte for byte if it is as long.
  void add(std::string_view piece, Range source);
  // Takes back the last byte.
  void drop_last();

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] std::size_t size() const { return text_.size(); }
  // `bytes` is not empty.
  [[nodiscard]] Range source_of(Range bytes) const;

 private:
  struct Piece {
    Range bytes, source;
  };

  std::string text_;
  std::vector<Piece> pieces_;
};

inline std::string_view slice(std::string_view text, Range bytes) {
  return text.substr(bytes.begin, bytes.size());
}

// Without the spaces, tabs and line breaks at either end.
Range trimmed(std::string_view text, Range bytes);

// The line that starts at a byte, without its break.
Range line_from(std::string_view text, std::size_t at);

}  // namespace offhand::layout
