#include "text/normalizer.h"

#include <algorithm>
#include <array>

#include "text/character_map.h"
#include "text/normal_forms.h"
#include "text/unicode.h"
#include "text/unicode_tables.h"

namespace offhand::text {
namespace {

// BERT's own list, which is older and shorter than the Han script.
constexpr std::array<CodePointRange, 7> kBertIdeographs{{{0x3400, 0x4DBF},
                                                         {0x4E00, 0x9FFF},
                                                         {0xF900, 0xFAFF},
                                                         {0x20000, 0x2A6DF},
                                                         {0x2A700, 0x2B81F},
                                                         {0x2B920, 0x2CEAF},
                                                         {0x2F800, 0x2FA1F}}};

Characters clean_text(CharacterSpan text) {
  Characters out;
  out.reserve(text.size());
  for (const Character& character : text) {
    if (tables::has_trait(character.code, tables::kBertControl)) continue;
    out.push_back(is_whitespace(character.code) ? character.as(' ') : character);
  }
  return out;
}

Characters space_ideographs(CharacterSpan text) {
  Characters out;
  out.reserve(text.size());
  for (const Character& character : text) {
    const bool ideograph = std::ranges::any_of(kBertIdeographs, [&](CodePointRange range) {
      return character.code >= range.first && character.code <= range.last;
    });
    if (ideograph) out.push_back(character.as(' '));
    out.push_back(character);
    if (ideograph) out.push_back(character.as(' '));
  }
  return out;
}

Characters strip_accents(CharacterSpan text) {
  Characters out;
  out.reserve(text.size());
  for (const Character& character : to_nfd(text)) {
    if (!tables::has_trait(character.code, tables::kBertAccent)) {
      out.push_back(character);
    } else if (!out.empty()) {
      out.back().end = character.end;  // Text copied by offset keeps its accent.
    }
  }
  return out;
}

Characters collapse_spaces(CharacterSpan text, char32_t replacement) {
  Characters out;
  out.reserve(text.size());
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (at > 0 && text[at].code == ' ' && text[at - 1].code == ' ') {
      out.back() = {replacement, out.back().begin, text[at].end};
    } else {
      out.push_back(text[at]);
    }
  }
  return out;
}

Characters replace_spaces(CharacterSpan text, char32_t replacement) {
  Characters out(text.begin(), text.end());
  for (Character& character : out) {
    if (character.code == ' ') character.code = replacement;
  }
  return out;
}

Characters strip(CharacterSpan text, bool left, bool right) {
  while (left && !text.empty() && is_whitespace(text.front().code)) text = text.subspan(1);
  while (right && !text.empty() && is_whitespace(text.back().code)) {
    text = text.first(text.size() - 1);
  }
  return {text.begin(), text.end()};
}

}  // namespace

Normalizer::Normalizer(JsonView description) {
  for (const JsonFields& stage : read_stages(description, "normalizers")) add_stage(stage);
}

void Normalizer::add_stage(const JsonFields& stage) {
  const std::string type = stage["type"].string();
  if (type == "Precompiled") {
    stages_.emplace_back(CharacterMap(stage["precompiled_charsmap"].string()));
  } else if (type == "BertNormalizer") {
    const bool lowercase = stage["lowercase"].boolean_or(true);
    if (stage["clean_text"].boolean_or(true)) stages_.emplace_back(clean_text);
    if (stage["handle_chinese_chars"].boolean_or(true)) stages_.emplace_back(space_ideographs);
    if (stage["strip_accents"].boolean_or(lowercase)) stages_.emplace_back(strip_accents);
    if (lowercase) stages_.emplace_back(to_lowercase);
  } else if (type == "Lowercase") {
    stages_.emplace_back(to_lowercase);
  } else if (type == "NFC") {
    stages_.emplace_back(to_nfc);
  } else if (type == "Strip") {
    const bool left = stage["strip_left"].boolean_or(true);
    const bool right = stage["strip_right"].boolean_or(true);
    stages_.emplace_back([left, right](CharacterSpan text) { return strip(text, left, right); });
  } else if (type == "Replace") {
    const JsonFields pattern(stage["pattern"]);
    const bool is_run = !pattern["Regex"].is_null();
    const std::u32string content = decode_utf8(stage["content"].string());
    if (pattern[is_run ? "Regex" : "String"].string() != (is_run ? " {2,}" : " ") ||
        content.size() != 1) {
      throw unsupported_tokenizer("a Replace normalizer that does more than replace spaces");
    }
    stages_.emplace_back([is_run, code = content[0]](CharacterSpan text) {
      return (is_run ? collapse_spaces : replace_spaces)(text, code);
    });
  } else {
    throw unsupported_tokenizer("the normalizer " + type);
  }
}

Characters Normalizer::normalize(CharacterSpan text) const {
  if (stages_.empty()) return {text.begin(), text.end()};
  Characters result;
  for (const auto& stage : stages_) {
    result = stage(text);
    text = result;
  }
  return result;
}

}  // namespace offhand::text
