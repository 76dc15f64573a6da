#include "contract/content.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace offhand::contract {
namespace {

constexpr std::size_t kIndent = 2;
constexpr std::size_t kItemsASlice = 256;

bool is_nested(const Json& value) {
  return value.is_structured() && !value.empty();
}

// Whether a comma is enough to tell this item from its neighbours.
bool is_simple(const Json& value) {
  if (!value.is_string()) return !is_nested(value);
  return value.get_ref<const std::string&>().find_first_of(",\n") == std::string::npos;
}

bool fits_on_a_line(const Json& value) {
  return value.is_array() && std::all_of(value.begin(), value.end(), is_simple);
}

void write_value(const Json& value, std::string& text) {
  if (value.is_string()) {
    text += value.get_ref<const std::string&>();
  } else if (value.is_number_unsigned()) {
    // Most of a large state. This is several times as fast as a string for each.
    std::array<char, 20> digits{};
    text.append(digits.data(),
                std::to_chars(digits.data(), &digits.back() + 1, value.get<std::uint64_t>()).ptr -
                    digits.data());
  } else {
    text += value.is_structured() ? "(empty)" : json_text(value);
  }
}

Task<> write_line(const Json& list, std::size_t& written, std::string& text) {
  for (std::size_t i = 0; i < list.size(); ++i) {
    if (i > 0) text += ", ";
    write_value(list[i], text);
    if (++written % kItemsASlice == 0) co_await Pause{};
  }
}

// The first line continues the current one, and the others start at `indent`.
Task<> write_block(const Json& container, std::size_t indent, std::size_t& written,
                   std::string& text) {
  std::size_t count = 0;
  for (auto entry = container.begin(); entry != container.end(); ++entry, ++count) {
    if (++written % kItemsASlice == 0) co_await Pause{};
    if (count > 0) text.append("\n").append(indent, ' ');
    if (container.is_object()) text += entry.key();
    text += container.is_object() ? ':' : '-';
    const bool is_block = is_nested(*entry) && !fits_on_a_line(*entry);
    if (is_block && container.is_object()) {
      text.append("\n").append(indent + kIndent, ' ');
    } else {
      text += ' ';
    }
    if (is_block) {
      co_await write_block(*entry, indent + kIndent, written, text);
    } else if (is_nested(*entry)) {
      co_await write_line(*entry, written, text);
    } else {
      write_value(*entry, text);
    }
  }
}

// The bytes of the space that `text` starts with, or 0. Zero-width spaces count.
std::size_t leading_space(std::string_view text) {
  constexpr std::array<std::string_view, 10> kWide = {"\xC2\x85", "\u00A0", "\u1680", "\u2028",
                                                      "\u2029",   "\u202F", "\u205F", "\u2060",
                                                      "\u3000",   "\uFEFF"};
  if (text[0] == ' ' || (text[0] >= '\t' && text[0] <= '\r')) return 1;
  if (const auto first = text.substr(0, 3); first >= "\u2000" && first <= "\u200B") return 3;
  for (const std::string_view space : kWide) {
    if (text.starts_with(space)) return space.size();
  }
  return 0;
}

}  // namespace

Task<std::string> render_content(const Json& content) {
  std::string text;
  if (is_nested(content)) {
    std::size_t written = 0;
    co_await write_block(content, 0, written, text);
  } else if (!content.is_structured()) {
    write_value(content, text);
  }
  co_return text;
}

bool is_blank(std::string_view text) {
  while (!text.empty()) {
    const std::size_t bytes = leading_space(text);
    if (bytes == 0) return false;
    text.remove_prefix(bytes);
  }
  return true;
}

}  // namespace offhand::contract
