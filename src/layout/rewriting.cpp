#include "layout/rewriting.h"

#include <algorithm>

namespace offhand::layout {

void Rewriting::add(std::string_view piece, Range source) {
  if (piece.empty()) return;
  const Range bytes{text_.size(), text_.size() + piece.size()};
  text_ += piece;
  if (!pieces_.empty() && source.size() == bytes.size()) {
    Piece& last = pieces_.back();
    if (last.source.end == source.begin && last.source.size() == last.bytes.size()) {
      last = {{last.bytes.begin, bytes.end}, {last.source.begin, source.end}};
      return;
    }
  }
  pieces_.push_back({bytes, source});
}

void Rewriting::drop_last() {
  text_.pop_back();
  Piece& last = pieces_.back();
  if (last.source.size() == last.bytes.size()) --last.source.end;
  if (--last.bytes.end == last.bytes.begin) pieces_.pop_back();
}

Range Rewriting::source_of(Range bytes) const {
  const auto source_at = [&](std::size_t at) {
    const Piece& piece = *std::ranges::upper_bound(
        pieces_, at, {}, [](const Piece& each) { return each.bytes.end; });
    if (piece.bytes.size() != piece.source.size()) return piece.source;
    const std::size_t byte = piece.source.begin + (at - piece.bytes.begin);
    return Range{byte, byte + 1};
  };
  const Range first = source_at(bytes.begin), last = source_at(bytes.end - 1);
  // A header that is repeated in each row comes from before the row.
  return {std::min(first.begin, last.begin), std::max(first.end, last.end)};
}

Range trimmed(std::string_view text, Range bytes) {
  constexpr std::string_view kBlank = " \t\r\n";
  const std::string_view part = slice(text, bytes);
  const std::size_t first = part.find_first_not_of(kBlank);
  if (first == part.npos) return {bytes.begin, bytes.begin};
  return {bytes.begin + first, bytes.begin + part.find_last_not_of(kBlank) + 1};
}

Range line_from(std::string_view text, std::size_t at) {
  return {at, std::min(text.find('\n', at), text.size())};
}

}  // namespace offhand::layout
