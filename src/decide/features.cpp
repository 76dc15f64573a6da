#include "decide/features.h"

#include <algorithm>

#include "model/eligibility.h"
#include "model/vectors.h"
#include "text/normal_forms.h"
#include "weights/hash.h"

namespace offhand::decide {
namespace {

using arch::Floats;

constexpr std::size_t kGramWidth = 2048;
constexpr std::size_t kLetterWidth = 1024;
constexpr float kScriptWeight = 0.7F;
// That of e5, whose cosines are all high. On most encoders it errs towards moving too few texts.
constexpr float kUsualRewordingCosine = 0.965F;

// The sign makes collisions cancel on average.
void add_hashed(Floats& vector, std::uint64_t hash) {
  hash *= 0x9E3779B97F4A7C15;
  vector[(hash >> 40) % vector.size()] += (hash >> 63) != 0 ? 1 : -1;
}

// Lowercase, with every digit a 0 and one space round each word.
std::u32string plain_form(std::string_view text) {
  std::u32string plain = U" ";
  for (const text::Character& each : text::to_lowercase(text::to_nfc(text::to_characters(text)))) {
    if (!text::is_whitespace(each.code)) {
      plain += each.code >= '0' && each.code <= '9' ? U'0' : each.code;
    } else if (plain.back() != ' ') {
      plain += U' ';
    }
  }
  if (plain.back() != ' ') plain += U' ';
  return plain;
}

// Each run of `shortest` characters, or of one more, counts once however often it occurs.
Floats hash_runs(const std::u32string& plain, std::size_t shortest, std::size_t width) {
  std::vector<std::uint64_t> hashes;
  for (const std::size_t length : {shortest, shortest + 1}) {
    for (std::size_t at = 0; at + length <= plain.size(); ++at) {
      hashes.push_back(
          hash_bytes({reinterpret_cast<const char*>(&plain[at]), length * sizeof(char32_t)}));
    }
  }
  std::sort(hashes.begin(), hashes.end());
  Floats vector(width);
  for (std::size_t i = 0; i < hashes.size(); ++i) {
    if (i == 0 || hashes[i] != hashes[i - 1]) add_hashed(vector, hashes[i]);
  }
  model::normalize(vector);
  return vector;
}

Floats hash_letters(const std::u32string& plain) {
  Floats scripts(kLetterWidth);
  for (const char32_t code : plain) {
    if (text::is_letter(code)) add_hashed(scripts, hash_bytes(text::script_of(code)));
  }
  model::normalize(scripts);
  Floats letters = hash_runs(plain, 1, kLetterWidth);
  model::add_scaled(letters, scripts, kScriptWeight);
  return letters;
}

Floats sum_words(const model::Component& encoder, std::string_view text) {
  const arch::TokenEncoder& table = *encoder.network().token_encoder();
  Floats sum(table.width());
  for (const text::Token& token : encoder.tokenizer().encode(text)) {
    model::add_scaled(sum, table.word_vectors({&token.id, 1}), 1);
  }
  return sum;
}

}  // namespace

Features features_of(const Reading& reading, Scorers scorers) {
  const std::u32string plain = plain_form(reading.text);
  Features features{
      reading.logits,
      {reading.embedding, reading.judgement,
       reading.embedding.empty() ? Floats() : sum_words(scorers.encoder->component(), reading.text),
       hash_runs(plain, 3, kGramWidth), hash_letters(plain)}};
  for (Floats& block : features.blocks) model::normalize(block);
  if (!reading.embedding.empty()) {
    const arch::Config settings(&scorers.encoder->component().settings().raw);
    features.rewording_cosine =
        std::min(settings.number("rewording_cosine", kUsualRewordingCosine), 0.999F);
  }
  return features;
}

Reading unread(std::string text, std::size_t options) {
  return {Floats(options), {}, {}, std::move(text), {}};
}

void require_spellable(std::string_view text, const std::string& pointer) {
  if (text.size() <= kMaxSpelledBytes) return;
  throw model::refusal("too_long",
                       "The text has " + std::to_string(text.size()) +
                           " bytes, and a head that goes by " + "spelling reads " +
                           std::to_string(kMaxSpelledBytes) + ". Shorten it.",
                       pointer)
      .with("bytes", text.size())
      .with("byte_limit", kMaxSpelledBytes);
}

std::uint64_t hash_bytes(std::string_view bytes) {
  return weights::mix_bytes(0xCBF29CE484222325, bytes);
}

}  // namespace offhand::decide
