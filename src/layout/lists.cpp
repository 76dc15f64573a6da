#include <algorithm>

#include "layout/tables.h"

namespace offhand::layout {
namespace {

constexpr std::size_t kLeastBullets = 2;
// Shorter runs of plain lines or of phrases are as likely an address or a sentence.
constexpr std::size_t kLeastUnmarked = 6;
constexpr std::size_t kMostSpaces = 3;  // Within one of those.

bool is_digit_at(std::string_view text, std::size_t at) {
  return at < text.size() && text[at] >= '0' && text[at] <= '9';
}

// How many bytes its bullet or number takes, with the space after it. 0 if it has none.
std::size_t bullet_of(std::string_view line) {
  for (const std::string_view bullet : {"- ", "* ", "+ ", "• ", "– ", "◦ ", "· "}) {
    if (line.starts_with(bullet)) return bullet.size();
  }
  const std::size_t digits = line.find_first_not_of("0123456789");
  const bool is_numbered = digits > 0 && digits < line.size() &&
                           (line.substr(digits, 2) == ". " || line.substr(digits, 2) == ") ");
  return is_numbered ? digits + 2 : 0;
}

bool is_phrase(std::string_view text) {
  return !text.empty() && static_cast<std::size_t>(std::ranges::count(text, ' ')) <= kMostSpaces &&
         text.find(": ") == text.npos && !text.ends_with(':') && !is_rule(text);
}

// Ends the list, and keeps it if it is long enough.
void close(Table& list, std::string_view text, std::size_t least, std::vector<Table>& tables) {
  if (list.rows.size() >= least) {
    for (Row& row : list.rows) row.cells[0].text = slice(text, row.cells[0].bytes);
    list.bytes = {list.rows[0].bytes.begin, list.rows.back().bytes.end};
    tables.push_back(std::move(list));
  }
  list = {};
}

void add_entry(Table& list, std::string_view text, Range row, Range entry) {
  list.rows.push_back({row, {cell_at(text, entry)}});
}

// The pieces of a line between its separators.
std::vector<Range> pieces_of(std::string_view text, Range line, std::string_view separator) {
  std::vector<Range> pieces;
  for (std::size_t at = line.begin; at <= line.end;) {
    const std::size_t found = text.substr(0, line.end).find(separator, at);
    pieces.push_back(trimmed(text, {at, std::min(found, line.end)}));
    at = std::min(found, line.end) + separator.size();
  }
  return pieces;
}

// A series that words lead into starts after a colon, or at a number. Likewise at its end.
Range edge_entry(std::string_view text, Range piece, bool is_first, bool are_figures) {
  const std::string_view words = slice(text, piece);
  if (is_first) {
    const std::size_t lead = are_figures ? words.find_last_of(" :[(") : words.rfind(": ");
    if (lead == words.npos) return are_figures || is_phrase(words) ? piece : Range{};
    return trimmed(text, {piece.begin + lead + 1, piece.end});
  }
  std::size_t end = std::min(words.find(are_figures ? " " : ". "), words.size());
  while (end > 0 && std::string_view(".;)]").find(words[end - 1]) != words.npos) --end;
  return {piece.begin, piece.begin + end};
}

// Returns whether it found any.
Task<bool> find_series(std::string_view text, Range line, std::string_view separator,
                       std::vector<Table>& tables) {
  const std::size_t before = tables.size();
  std::vector<Range> pieces = pieces_of(text, line, separator);
  if (pieces.size() + 1 < kLeastUnmarked) co_return false;
  const bool are_figures = cell_at(text, pieces[pieces.size() / 2]).is_figure();
  if (!are_figures && !separator.ends_with(' ')) co_return false;
  if (!are_figures && separator == " ") co_return false;
  // "a, b and c" and "a, b, and c" end alike.
  const Range last = pieces.back();
  if (const std::size_t word = slice(text, last).find("and "); word == 0) {
    pieces.back().begin += 4;
  } else if (word != text.npos && text[last.begin + word - 1] == ' ') {
    pieces.back().end = last.begin + word - 1;
    pieces.push_back({last.begin + word + 4, last.end});
  }
  Table list;
  const auto is_entry = [&](Range piece) {
    return is_phrase(slice(text, piece)) && cell_at(text, piece).is_figure() == are_figures;
  };
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    co_await Pause{};
    const bool is_edge = i == 0 || i + 1 == pieces.size() || !is_entry(pieces[i]);
    const bool is_first = list.rows.empty();
    const Range entry = is_edge ? edge_entry(text, pieces[i], is_first, are_figures) : pieces[i];
    if (is_entry(entry)) add_entry(list, text, entry, entry);
    if (is_edge && !is_first) close(list, text, kLeastUnmarked, tables);
  }
  co_return tables.size() > before;
}

// "1,250,000,000,000,000" is one number.
bool is_one_number(std::string_view line) {
  for (std::size_t at = line.find(','); at != line.npos; at = line.find(',', at + 1)) {
    const bool has_three = is_digit_at(line, at + 1) && is_digit_at(line, at + 2) &&
                           is_digit_at(line, at + 3) && !is_digit_at(line, at + 4);
    if (!has_three) return false;
  }
  return static_cast<std::size_t>(std::ranges::count(line, ',')) <= kLeastUnmarked;
}

}  // namespace

Task<> find_lists(std::string_view text, Range part, std::vector<Table>& tables) {
  text = text.substr(0, part.end);
  Table list;
  bool is_bulleted = false;
  const auto end_list = [&] {
    close(list, text, is_bulleted ? kLeastBullets : kLeastUnmarked, tables);
  };
  for (std::size_t at = part.begin; at < part.end; at = line_from(text, at).end + 1) {
    co_await Pause{};
    const Range line = trimmed(text, line_from(text, at));
    const std::string_view words = slice(text, line);
    if (words.empty() && is_bulleted) continue;
    const std::size_t bullet = bullet_of(words);
    const bool is_wrapped = is_bulleted && bullet == 0 && line.begin > at && !list.rows.empty() &&
                            at <= list.rows.back().bytes.end + 2;
    if (is_wrapped) {
      Row& row = list.rows.back();
      row.bytes.end = row.cells[0].bytes.end = line.end;
      continue;
    }
    const bool is_entry =
        bullet > 0 ||
        (is_phrase(words) && (std::ranges::count(words, ',') < 5 || is_one_number(words)));
    const bool is_alike = list.rows.empty() || bullet > 0 ||
                          list.rows[0].cells[0].has_digit() == cell_at(text, line).has_digit();
    if (!is_entry || !is_alike || is_bulleted != (bullet > 0)) end_list();
    is_bulleted = bullet > 0;
    if (is_entry) {
      add_entry(list, text, line, {line.begin + bullet, line.end});
      continue;
    }
    for (const std::string_view separator : {"; ", ", ", ";", ",", "\t", " "}) {
      if (separator == "," && is_one_number(words)) continue;
      if (co_await find_series(text, line, separator, tables)) break;
    }
  }
  end_list();
}

}  // namespace offhand::layout
