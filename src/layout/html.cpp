#include "layout/html.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <map>
#include <optional>
#include <utility>

#include "text/unicode.h"

namespace offhand::layout {
namespace {

using english::index_in;

constexpr const char* kBlocks = "p|div|table|ul|ol|dl|h1|h2|h3|h4|h5|h6|blockquote|section|body";
constexpr const char* kLines = "br|hr|li|dt|dd|caption|title|address";
constexpr const char* kEntityNames =
    "amp lt gt quot apos nbsp pound euro yen cent times minus ndash mdash lsquo rsquo ldquo rdquo "
    "frac12 frac14 frac34 deg copy reg eacute egrave agrave aacute auml ouml uuml ntilde ccedil";
constexpr std::u32string_view kEntities = U"&<>\"' £€¥¢×−–—‘’“”½¼¾°©®éèàáäöüñç";
constexpr std::size_t kLongestEntity = 10;
constexpr std::size_t kWidestCell = 64;
constexpr std::size_t kMostGrowth = 4;
constexpr std::string_view kByteOrderMark = "\uFEFF";

// In lower case, and empty unless a space, a slash or the tag's end follows it.
std::string tag_name(std::string_view text, std::size_t at) {
  std::string name;
  for (; at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0; ++at) {
    name += static_cast<char>(text[at] | 0x20);
  }
  const bool ends = at < text.size() && std::string_view(" \t\r\n/>").find(text[at]) != text.npos;
  return ends ? name : "";
}

// A tag or two in prose about HTML are not markup, so it must start with one or hold a table.
bool is_html(std::string_view text) {
  const bool starts_with_tag = slice(text, trimmed(text, {0, text.size()})).starts_with('<');
  bool has_cell = false;
  for (std::size_t at = text.find('<'); at != text.npos; at = text.find('<', at + 1)) {
    has_cell = has_cell || tag_name(text, at + 1) == "td";
    const std::string closed = text.substr(at, 2) == "</" ? tag_name(text, at + 2) : "";
    if (index_in(has_cell ? "td|tr|table" : "", closed) >= 0) return true;
    if (starts_with_tag && index_in(kBlocks, closed) >= 0) return true;
  }
  return false;
}

// Empty if it has no value, and absent if the tag lacks it.
std::optional<std::string_view> attribute(std::string_view tag, const std::string& name) {
  const std::size_t found = tag.find(" " + name);
  if (found == tag.npos) return {};
  const std::size_t start =
      std::min(tag.find_first_not_of("=\"'", found + 1 + name.size()), tag.size());
  return tag.substr(start, tag.find_first_of(" \"'>", start) - start);
}

std::size_t span_of(std::string_view tag, const std::string& name) {
  const std::string count(attribute(tag, name).value_or(""));
  return std::clamp<std::size_t>(std::strtoul(count.c_str(), nullptr, 10), 1, kWidestCell);
}

class HtmlReader {
 public:
  HtmlReader(std::string_view text, std::size_t start, bool shows_links)
      : text_(text), start_(start), last_close_(text.rfind('>')), shows_links_(shows_links) {}

  Task<Rewriting> read() {
    for (std::size_t at = start_; at < text_.size();) {
      if (text_[at] == '<' || text_[at] == ' ') co_await Pause{};
      const std::size_t next = text_[at] == '<' ? read_tag(at) : at;
      at = next > at ? next : read_character(at);
    }
    co_return std::move(shown_);
  }

 private:
  // Each returns where the next thing starts.
  std::size_t read_character(std::size_t at) {
    if (trimmed(text_, {at, at + 1}).size() == 0) {
      has_space_ = true;
      return at + 1;
    }
    std::string character(1, text_[at]);
    std::size_t end = at + 1;
    const std::string_view ahead = text_.substr(at, kLongestEntity);
    if (const std::size_t close = ahead.find(';'); text_[at] == '&' && close != ahead.npos) {
      if (const char32_t code = entity(std::string(ahead.substr(1, close - 1))); code != 0) {
        character.clear();
        text::append_utf8(character, code);
        end = at + close + 1;
      }
    }
    if (character == " ") {
      has_space_ = true;
      return end;
    }
    const bool follows_words = shown_.size() > 0 && (shown_.text().back() & 0xFF) > ' ';
    if (std::exchange(has_space_, false) && follows_words) shown_.add(" ", {at - 1, at});
    shown_.add(character, {at, end});
    return end;
  }

  static char32_t entity(const std::string& name) {
    if (const int known = index_in(kEntityNames, name); known >= 0) return kEntities[known];
    if (name.size() < 2 || name[0] != '#') return 0;
    const bool is_hex = (name[1] | 0x20) == 'x';
    const auto code = std::strtoul(&name[is_hex ? 2 : 1], nullptr, is_hex ? 16 : 10);
    if (code == 0xA0) return ' ';
    return code < ' ' || code > 0x10FFFF || (code >= 0xD800 && code < 0xE000) ? 0 : code;
  }

  std::size_t read_tag(std::size_t at) {
    if (text_.substr(at, 4) == "<!--") return past("-->", at);
    if (at > last_close_) return at;
    const bool closes = text_[at + 1] == '/';
    const std::string name = tag_name(text_, at + (closes ? 2 : 1));
    if (name.empty() && text_[at + 1] != '!') return at;
    const Range tag{at, past(">", at)};
    // A price that is struck out is not the price.
    if (!closes && closes_all_ && index_in("style|script|s|del|strike", name) >= 0) {
      const std::size_t end =
          text_.find("</" + std::string(text_.substr(at + 1, name.size())) + ">", at);
      closes_all_ = end != text_.npos;
      if (closes_all_) return past(">", end);
    }
    if (name == "td" || name == "th") {
      if (!closes) start_cell(tag, name == "th");
    } else if (name == "tr" || name == "table") {
      end_row(tag);
      if (name == "table") {
        shown_.add("\n", tag);
        held_.clear();
      }
    } else if (const bool is_block = index_in(kBlocks, name) >= 0;
               is_block || index_in(kLines, name) >= 0) {
      has_space_ = true;
      if (column_ == 0) break_line(tag, is_block && closes && name != "div");
      if (column_ == 0 && name == "li" && !closes) shown_.add("- ", tag);
    } else if (!closes) {
      add_inline(name, tag);
    }
    return tag.end;
  }

  void add_inline(const std::string& name, Range tag) {
    const std::string_view source = slice(text_, tag);
    if (name == "input" && attribute(source, "type") == "checkbox") {
      shown_.add(attribute(source, "checked") ? "[x] " : "[ ] ", tag);
    } else if (const auto link = attribute(source, "href"); name == "a" && shows_links_ && link) {
      has_space_ = true;
      const auto begin = static_cast<std::size_t>(link->data() - text_.data());
      for (std::size_t at = begin; at < begin + link->size();) at = read_character(at);
      has_space_ = true;
    } else if (name == "sup" && shown_.size() > 0 &&
               std::isdigit(shown_.text().back() & 0xFF) != 0) {
      // Cents, or else a footnote.
      const std::size_t digits = text_.substr(tag.end, 3).find_first_not_of("0123456789");
      if (digits > 0) shown_.add(digits == 2 ? "." : " ", tag);
    }
  }

  [[nodiscard]] std::size_t past(std::string_view end, std::size_t at) const {
    const std::size_t found = text_.find(end, at);
    return found == text_.npos ? text_.size() : found + end.size();
  }

  void break_line(Range tag, bool ends_block) {
    if (shown_.size() > 0 && shown_.text().back() != '\n') shown_.add("\n", tag);
    if (ends_block) shown_.add("\n", tag);
  }

  // A row of one cell only lays a page out.
  [[nodiscard]] bool is_last_cell(std::size_t at) const {
    for (at = text_.find('<', at); at != text_.npos; at = text_.find('<', at + 1)) {
      const int next =
          index_in("td|th tr|table", tag_name(text_, at + (text_.substr(at, 2) == "</" ? 2 : 1)));
      if (next == 1 || (next == 0 && text_[at + 1] != '/')) return next == 1;
    }
    return true;
  }

  void start_cell(Range tag, bool is_header) {
    if (column_ == 0) break_line(tag, false);
    if (column_ == 0 && held_.empty() && is_last_cell(tag.end)) return;
    are_headers_ = is_header && (column_ == 0 || are_headers_);
    end_cell(tag);
    cell_ = {column_, span_of(slice(text_, tag), "rowspan") - 1, shown_.size()};
    column_ += span_of(slice(text_, tag), "colspan");
  }

  // Moves on to the next free column, repeating the cells that reach down from rows above.
  void end_cell(Range tag) {
    if (column_ > 0 && cell_.rows_below > 0) {
      const Range bytes{cell_.start, shown_.size()};
      held_[cell_.column] = {std::string(slice(shown_.text(), bytes)),
                             bytes.size() > 0 ? shown_.source_of(bytes) : tag, cell_.rows_below};
    }
    if (column_ > 0) shown_.add(std::string(column_ - cell_.column, '\t'), tag);
    for (auto held = held_.find(column_); held != held_.end(); held = held_.find(++column_)) {
      // Repeats must not make a small page a huge text.
      if (shown_.size() < kMostGrowth * text_.size())
        shown_.add(held->second.text, held->second.source);
      shown_.add("\t", tag);
      if (--held->second.rows == 0) held_.erase(held);
    }
  }

  void end_row(Range tag) {
    if (column_ == 0) return;
    end_cell(tag);
    shown_.drop_last();  // No cell follows the last tab.
    shown_.add(are_headers_ ? "\n---\n" : "\n", tag);
    column_ = 0;
  }

  struct OpenCell {
    std::size_t column = 0, rows_below = 0, start = 0;
  };
  struct Held {
    std::string text;
    Range source;
    std::size_t rows;
  };

  std::string_view text_;
  std::size_t start_, last_close_;
  bool shows_links_;
  Rewriting shown_;
  bool has_space_ = false;
  bool closes_all_ = true;  // Once one is left open, nothing more is hidden.
  std::size_t column_ = 0;  // After the open cell, so it is above 0 within a row.
  OpenCell cell_;
  std::map<std::size_t, Held> held_;  // By column.
  bool are_headers_ = false;
};

}  // namespace

Task<Rewriting> without_markup(std::string_view text, bool shows_links) {
  const std::size_t start = text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
  if (is_html(text.substr(start))) {
    HtmlReader reader(text, start, shows_links);
    co_return co_await reader.read();
  }
  Rewriting same;
  same.add(text.substr(start), {start, text.size()});
  co_return same;
}

}  // namespace offhand::layout
