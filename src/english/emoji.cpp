#include "english/emoji.h"

#include "english/tables.h"
#include "text/unicode.h"

namespace offhand::english {
namespace {

constexpr char32_t kJoiner = 0x200D;
constexpr char32_t kKeycap = 0x20E3;
constexpr char32_t kFirstEmoji = 0x2139;

bool is_emoji_style(char32_t code) {
  return code == 0xFE0E || code == 0xFE0F || code == kKeycap ||
         (code >= 0x1F3FB && code <= 0x1F3FF);
}

// The table's first line that does not sort before `key`. Empty if there is none.
std::string_view emoji_line_from(std::string_view key) {
  std::string_view lines = tables::kEmojiNames;
  std::string_view found;
  while (!lines.empty()) {
    const std::size_t end = lines.find('\n', lines.size() / 2);
    const std::size_t begin = lines.rfind('\n', end - 1) + 1;
    const std::string_view line = lines.substr(begin, end - begin);
    if (line < key) {
      lines.remove_prefix(end + 1);
    } else {
      found = line;
      lines = lines.substr(0, begin);
    }
  }
  return found;
}

struct NamedEmoji {
  std::string_view name;  // Empty if there is no emoji.
  std::size_t end = 0;
};

NamedEmoji longest_emoji(std::string_view text, std::size_t at) {
  NamedEmoji longest;
  std::string key;
  while (at < text.size()) {
    const auto [code, length] = text::decode_utf8(text, at);
    at += length;
    if (is_emoji_style(code)) continue;
    text::append_utf8(key, code);
    const std::string_view line = emoji_line_from(key);
    if (code == ' ' || !line.starts_with(key)) break;
    if (line[key.size()] == ' ') longest = {line.substr(key.size() + 1), at};
  }
  return longest;
}

// `replace` takes the name of an emoji, or none for a style or a joiner, and its length in bytes.
std::string replace_emoji(std::string_view text,
                          std::string (*replace)(std::string_view, std::size_t)) {
  std::string replaced;
  bool follows_emoji = false;  // Elsewhere a joiner is part of some scripts' spelling.
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t first = at;
    while (at < text.size() && (text[at] & 0x80) == 0) ++at;
    if (at > first) {
      replaced.append(text, first, at - first);
      follows_emoji = false;
      continue;
    }
    const auto [code, length] = text::decode_utf8(text, at);
    if (is_emoji_style(code) || (code == kJoiner && follows_emoji)) {
      replaced += replace({}, length);
      at += length;
      continue;
    }
    const NamedEmoji emoji = code < kFirstEmoji ? NamedEmoji{} : longest_emoji(text, at);
    follows_emoji = !emoji.name.empty();
    if (follows_emoji) {
      replaced += replace(emoji.name, emoji.end - at);
      at = emoji.end;
    } else {
      replaced += text.substr(at, length);
      at += length;
    }
  }
  return replaced;
}

}  // namespace

std::string spell_emoji(std::string_view text) {
  return replace_emoji(text, [](std::string_view name, std::size_t /*bytes*/) {
    return name.empty() ? std::string() : " (" + std::string(name) + " emoji) ";
  });
}

std::string blank_emoji(std::string_view text) {
  return replace_emoji(
      text, [](std::string_view /*name*/, std::size_t bytes) { return std::string(bytes, ' '); });
}

}  // namespace offhand::english
