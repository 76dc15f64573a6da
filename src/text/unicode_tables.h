#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string_view>

// The data in unicode_tables.cpp, which scripts/unicode_tables.py writes. Keep their orders alike.
namespace offhand::text::tables {

struct Runs {
  // Each entry is `first code point << 8 | value`, and holds until the next entry.
  Runs(std::span<const std::uint32_t> all) noexcept : entries(all) {
    for (char32_t code = 0; code < ascii.size(); ++code) ascii[code] = search(code);
  }

  [[nodiscard]] std::uint8_t search(char32_t code) const {
    return *(std::upper_bound(entries.begin(), entries.end(), code << 8 | 0xFF) - 1) & 0xFF;
  }

  std::span<const std::uint32_t> entries;
  std::array<std::uint8_t, 0x80> ascii{};
};

inline std::uint8_t value_at(const Runs& runs, char32_t code) {
  return code < runs.ascii.size() ? runs.ascii[code] : runs.search(code);
}

struct Names {
  std::string_view short_name, long_name;
};

extern const Runs kCategories;  // Indices into kCategoryNames.
extern const std::span<const Names> kCategoryNames;
extern const Runs kScripts;  // Indices into kScriptNames.
extern const std::span<const Names> kScriptNames;

enum class GraphemeClass : std::uint8_t {
  other,
  control,
  extend,
  prepend,
  spacing_mark,
  regional_indicator,
  hangul_l,
  hangul_v,
  hangul_t,
  hangul_lv,
  hangul_lvt,
  pictographic,
  conjunct_consonant,
  conjunct_extend,  // This and the next two also extend.
  conjunct_linker,
  zero_width_joiner,
};
extern const Runs kGraphemeClasses;

// The rest is what the `tokenizers` library believes. Its stages follow different versions of
// Unicode, so equal ids need its answers and not the current standard's.
enum Trait : std::uint8_t {
  kPatternLetter = 1,  // \p{L} in a split pattern.
  kPatternNumber = 2,  // \p{N} in a split pattern.
  kDigit = 4,          // For the Digits stage.
  kBertControl = 8,
  kBertAccent = 16,
  kBertPunctuation = 32,
  kPatternMark = 64,  // \p{M} in a split pattern.
};
extern const Runs kTraits;

inline bool has_trait(char32_t code, Trait trait) {
  return (value_at(kTraits, code) & trait) != 0;
}

// Every `step`th code point from `first` to `last` is lowercased by adding `shift`.
struct CaseRun {
  char32_t first, last;
  std::int32_t step, shift;
};
extern const std::span<const CaseRun> kLowercase;

extern const Runs kCombiningClasses;
// One canonical step, `code << 42 | first << 21 | second`, ascending. `second` may be 0.
extern const std::span<const std::uint64_t> kDecompositions;
// The indices of the decompositions that NFC undoes, ordered by `first` and `second`.
extern const std::span<const std::uint16_t> kCompositions;

}  // namespace offhand::text::tables
