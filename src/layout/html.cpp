#include "layout/html.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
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
  const std::size_t start = trimmed(text, {0, text.size()}).begin;
  for (std::size_t at = text.find("</"); at != text.npos; at = text.find("</", at + 2)) {
    const std::string name = tag_name(text, at + 2);
    if (index_in("td|tr|table", name) >= 0) return true;
    if (text[start] == '<' && index_in(kBlocks, name) >= 0) return true;
  }
  return false;
}

class HtmlReader {
 public:
  explicit HtmlReader(std::string_view text) : text_(text), last_close_(text.rfind('>')) {}

  Rewriting read() {
    for (std::size_t at = 0; at < text_.size();) {
      const std::size_t next = text_[at] == '<' ? read_tag(at) : at;
      at = next > at ? next : read_character(at);
    }
    return std::move(shown_);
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
    const bool follows_words = shown_.size() > 0 && shown_.text().back() > ' ';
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
    if (!closes && (name == "style" || name == "script")) {
      return past(">", past("</" + std::string(text_.substr(at + 1, name.size())), at));
    }
    if (name == "td" || name == "th") {
      if (!closes) start_cell(tag, name == "th");
    } else if (name == "tr" || name == "table") {
      end_row(tag);
      if (name == "table") shown_.add("\n", tag);
    } else if (const bool is_block = index_in(kBlocks, name) >= 0;
               is_block || index_in(kLines, name) >= 0) {
      has_space_ = true;
      if (cells_ == 0) break_line(tag, is_block && closes && name != "div");
      if (cells_ == 0 && name == "li" && !closes) shown_.add("- ", tag);
    } else if (name == "input" && slice(text_, tag).find("checkbox") != text_.npos) {
      shown_.add(slice(text_, tag).find("checked") != text_.npos ? "[x] " : "[ ] ", tag);
    }
    return tag.end;
  }

  [[nodiscard]] std::size_t past(std::string_view end, std::size_t at) const {
    const std::size_t found = text_.find(end, at);
    return found == text_.npos ? text_.size() : found + end.size();
  }

  void break_line(Range tag, bool ends_block) {
    if (shown_.size() > 0 && shown_.text().back() != '\n') shown_.add("\n", tag);
    if (ends_block) shown_.add("\n", tag);
  }

  void start_cell(Range tag, bool is_header) {
    if (cells_ == 0) break_line(tag, false);
    shown_.add(std::string(cells_ == 0 ? 0 : span_, '\t'), tag);
    are_headers_ = is_header && (cells_++ == 0 || are_headers_);
    cells_ = std::max<std::size_t>(cells_, 1);
    const std::string_view attributes = slice(text_, tag);
    const std::size_t digits = attributes.find_first_of("123456789", attributes.find("colspan"));
    span_ = digits == attributes.npos ? 1 : std::strtoul(&attributes[digits], nullptr, 10);
    span_ = std::min(span_, kWidestCell);
  }

  void end_row(Range tag) {
    if (cells_ == 0) return;
    shown_.add(std::string(span_ - 1, '\t') + (are_headers_ && cells_ > 1 ? "\n---\n" : "\n"), tag);
    cells_ = 0;
  }

  std::string_view text_;
  std::size_t last_close_;
  Rewriting shown_;
  bool has_space_ = false;
  std::size_t cells_ = 0;  // Above 0 within a row.
  std::size_t span_ = 1;   // The columns of the last cell.
  bool are_headers_ = false;
};

}  // namespace

Rewriting without_markup(std::string_view text) {
  if (is_html(text)) return HtmlReader(text).read();
  Rewriting same;
  same.add(text, {0, text.size()});
  return same;
}

}  // namespace offhand::layout
