#include "text/character_map.h"

#include <cstring>

#include "text/graphemes.h"
#include "text/json_view.h"
#include "text/unicode.h"

namespace offhand::text {
namespace {

// The reference looks up a whole grapheme only if it is shorter than this.
constexpr std::size_t kLongGraphemeBytes = 6;

Error damaged_map() {
  return damaged_tokenizer("\"precompiled_charsmap\" is not valid");
}

std::uint32_t base64_value(char digit) {
  if (digit >= 'A' && digit <= 'Z') return digit - 'A';
  if (digit >= 'a' && digit <= 'z') return digit - 'a' + 26;
  if (digit >= '0' && digit <= '9') return digit - '0' + 52;
  if (digit == '+' || digit == '/') return digit == '+' ? 62 : 63;
  throw damaged_map();
}

std::string decode_base64(std::string_view digits) {
  std::string bytes;
  std::uint32_t bits = 0;
  int count = 0;
  for (const char digit : digits.substr(0, digits.find('='))) {
    bits = bits << 6 | base64_value(digit);
    count += 6;
    if (count < 8) continue;
    count -= 8;
    bytes += static_cast<char>(bits >> count);
  }
  return bytes;
}

// The fields of a Darts unit.
bool has_leaf(std::uint32_t unit) {
  return (unit & 0x100) != 0;
}
std::uint32_t label(std::uint32_t unit) {
  return unit & 0x800000FF;
}
std::uint32_t children(std::uint32_t unit) {
  return (unit >> 10) << ((unit & 0x200) >> 6);
}
std::uint32_t value(std::uint32_t unit) {
  return unit & 0x7FFFFFFF;
}

}  // namespace

CharacterMap::CharacterMap(std::string_view base64) {
  const std::string bytes = decode_base64(base64);
  std::uint32_t trie_bytes = 0;
  if (bytes.size() < sizeof trie_bytes) throw damaged_map();
  std::memcpy(&trie_bytes, bytes.data(), sizeof trie_bytes);
  const std::string_view body = std::string_view(bytes).substr(sizeof trie_bytes);
  if (trie_bytes == 0 || trie_bytes % 4 != 0 || trie_bytes > body.size()) throw damaged_map();
  trie_.resize(trie_bytes / 4);
  std::memcpy(trie_.data(), body.data(), trie_bytes);
  replacements_ = body.substr(trie_bytes);
  for (char code = ' '; code <= '~'; ++code) kept_[code] = !replacement({&code, 1});
}

Characters CharacterMap::operator()(CharacterSpan text) const {
  Characters out;
  out.reserve(text.size());
  while (!text.empty()) {
    const CharacterSpan grapheme = text.first(grapheme_length(text));
    text = text.subspan(grapheme.size());
    if (grapheme.size() > 1 && replace(grapheme, out)) continue;
    for (const Character& character : grapheme) {
      const bool is_kept = character.code < kept_.size() && kept_[character.code];
      if (is_kept || !replace({&character, 1}, out)) out.push_back(character);
    }
  }
  return out;
}

std::optional<std::string_view> CharacterMap::replacement(std::string_view key) const {
  const auto unit_at = [this](std::uint32_t node) {
    if (node >= trie_.size()) throw damaged_map();
    return trie_[node];
  };
  std::uint32_t node = children(trie_[0]);
  for (const unsigned char byte : key) {
    node ^= byte;
    const std::uint32_t unit = unit_at(node);
    if (byte == 0 || label(unit) != byte) break;
    node ^= children(unit);
    if (!has_leaf(unit)) continue;
    const std::uint32_t offset = value(unit_at(node));
    if (offset > replacements_.size()) throw damaged_map();
    return replacements_.c_str() + offset;
  }
  return std::nullopt;
}

bool CharacterMap::replace(CharacterSpan characters, Characters& out) const {
  std::string key;
  for (const Character& character : characters) {
    append_utf8(key, character.code);
    if (key.size() >= kLongGraphemeBytes) return false;
  }
  const std::optional<std::string_view> found = replacement(key);
  if (!found) return false;
  for (const char32_t code : decode_utf8(*found)) {
    out.push_back({code, characters.front().begin, characters.back().end});
  }
  return true;
}

}  // namespace offhand::text
