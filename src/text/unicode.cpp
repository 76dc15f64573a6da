#include "text/unicode.h"

#include <algorithm>
#include <array>
#include <bit>

#include "text/unicode_tables.h"

namespace offhand::text {
namespace {

using tables::Names;

constexpr std::array<Names, 7> kCategoryGroups{{{"C", "Other"},
                                                {"L", "Letter"},
                                                {"M", "Mark"},
                                                {"N", "Number"},
                                                {"P", "Punctuation"},
                                                {"S", "Symbol"},
                                                {"Z", "Separator"}}};

// The length that a lead byte announces, or 1 for any other byte.
std::uint32_t announced_length(char byte) {
  const int ones = std::countl_one(static_cast<unsigned char>(byte));
  return ones >= 2 && ones <= 4 ? ones : 1;
}

std::string loosely(std::string_view name) {
  std::string loose;
  for (const char letter : name) {
    if (letter == ' ' || letter == '_' || letter == '-') continue;
    loose += letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  }
  return loose;
}

template <class Predicate>
std::vector<CodePointRange> ranges_where(const tables::Runs& table, Predicate wanted) {
  const std::span runs = table.entries;
  std::vector<CodePointRange> ranges;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (!wanted(runs[i] & 0xFF)) continue;
    const char32_t first = runs[i] >> 8;
    const char32_t last = i + 1 < runs.size() ? (runs[i + 1] >> 8) - 1 : kMaxCodePoint;
    if (!ranges.empty() && ranges.back().last + 1 == first) {
      ranges.back().last = last;
    } else {
      ranges.push_back({first, last});
    }
  }
  return ranges;
}

}  // namespace

Decoded decode_utf8(std::string_view text, std::size_t at) {
  constexpr Decoded kInvalid{kReplacementCharacter, 1};
  const auto lead = static_cast<unsigned char>(text[at]);
  if (lead < 0x80) return {lead, 1};
  const std::uint32_t length = announced_length(text[at]);
  if (length == 1 || length > text.size() - at) return kInvalid;
  char32_t code = lead & (0x7F >> length);
  for (const char byte : text.substr(at + 1, length - 1)) {
    if (!is_continuation_byte(byte)) return kInvalid;
    code = code << 6 | (byte & 0x3F);
  }
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  if (surrogate || code > kMaxCodePoint || utf8_length(code) != length) return kInvalid;
  return {code, length};
}

std::u32string decode_utf8(std::string_view text) {
  std::u32string codes;
  for (std::size_t at = 0; at < text.size();) {
    const Decoded next = decode_utf8(text, at);
    codes += next.code;
    at += next.length;
  }
  return codes;
}

void append_utf8(std::string& text, char32_t code) {
  if (code < 0x80) return text.push_back(static_cast<char>(code));
  std::array<char, 4> bytes{};
  text.append(bytes.data(), write_utf8(bytes.data(), code));
}

std::size_t whole_characters_length(std::string_view text) {
  for (std::size_t tail = 1; tail <= std::min<std::size_t>(3, text.size()); ++tail) {
    const char byte = text[text.size() - tail];
    if (is_continuation_byte(byte)) continue;
    return announced_length(byte) > tail ? text.size() - tail : text.size();
  }
  return text.size();
}

std::string_view category_of(char32_t code) {
  return tables::kCategoryNames[tables::value_at(tables::kCategories, code)].short_name;
}

bool is_letter(char32_t code) {
  return category_of(code).front() == 'L';
}

bool is_whitespace(char32_t code) {
  if (code < 0x85) return code == ' ' || (code >= '\t' && code <= '\r');
  return code == 0x85 || category_of(code).front() == 'Z';
}

std::vector<CodePointRange> category_ranges(std::string_view name) {
  for (const Names& group : kCategoryGroups) {
    if (name == group.long_name) name = group.short_name;
  }
  return ranges_where(tables::kCategories, [name](std::size_t index) {
    const auto [short_name, long_name] = tables::kCategoryNames[index];
    return name == short_name || name == long_name || name == short_name.substr(0, 1);
  });
}

std::string_view script_of(char32_t code) {
  return tables::kScriptNames[tables::value_at(tables::kScripts, code)].long_name;
}

std::vector<CodePointRange> script_ranges(std::string_view name) {
  const std::string loose = loosely(name);
  for (std::size_t script = 0; script < tables::kScriptNames.size(); ++script) {
    const auto [short_name, long_name] = tables::kScriptNames[script];
    if (loose != loosely(short_name) && loose != loosely(long_name)) continue;
    return ranges_where(tables::kScripts, [script](std::size_t index) { return index == script; });
  }
  return {};
}

}  // namespace offhand::text
