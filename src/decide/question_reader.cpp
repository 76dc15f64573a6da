#include "decide/question_reader.h"

#include <algorithm>
#include <map>

#include "decide/blend.h"
#include "decide/shortlist.h"
#include "decide/shown_question.h"
#include "decide/vectors.h"
#include "kernels/vector_ops.h"
#include "model/eligibility.h"

namespace offhand::decide {
namespace {

using arch::Floats;
using contract::QuestionType;

// What a long text's passage is taken to cost, in both models together.
constexpr std::size_t kPassageTokens = 64;
// The least room that a prompt must leave for one.
constexpr std::size_t kLeastRoom = 96;

contract::Question with_options(const contract::Question& question,
                                std::vector<contract::Option> options) {
  contract::Question part;
  part.type = question.type;
  part.instructions = question.instructions;
  part.options = std::move(options);
  return part;
}

contract::Question longest_shortlist(const contract::Question& question,
                                     const PromptScorer& scorer) {
  Floats lengths;
  for (const contract::Option& option : question.options) {
    lengths.push_back(static_cast<float>(scorer.option_tokens(option)));
  }
  return with_options(question, Shortlist(std::move(lengths)).pick(question.options));
}

}  // namespace

Document::Document(std::string content, std::string where, Scorers scorers)
    : text(std::move(content)), pointer(std::move(where)) {
  const model::Component& lead = scorers.lead();
  model::require_readable(lead, text, pointer);
  tokens = lead.tokenizer().encode(text).size();
  if (tokens > scorers.max_state_tokens()) {
    throw model::too_long("The text", tokens, scorers.max_state_tokens(),
                          "Shorten it, split it into parts, or use a backend that reads more.",
                          pointer);
  }
}

QuestionReader::QuestionReader(const contract::Question& shown, Scorers scorers, bool is_taught)
    : question_(shown),
      scorers_(scorers),
      is_taught_(is_taught),
      pointer_(contract::question_pointer(shown)) {
  const model::Component& lead = scorers.lead();
  model::require_readable(lead, wording(shown), pointer_);
  if (scorers.prompts) phrase();

  const std::optional<Error> guess = phrased_ ? std::nullopt : would_guess(lead, shown);
  is_guess_ = guess.has_value();
  if (is_guess_ && !is_taught) throw Error(*guess);
  if (scorers.encoder && !is_guess_ && is_compared()) encode_options();
  // Examples tell options apart, whatever they are called.
  if (!is_taught) require_distinct();
}

void QuestionReader::phrase() {
  const PromptScorer& scorer = *scorers_.prompts;
  const std::size_t limit = scorer.max_tokens();
  is_shortlisted_ = scorers_.encoder != nullptr && question_.type == QuestionType::choice &&
                    question_.options.size() > Shortlist::kMostPrompted;
  phrased_ = scorer.phrase(is_shortlisted_ ? longest_shortlist(question_, scorer) : question_);
  own_tokens_ = scorer.prior_tokens(*phrased_);
  const std::size_t option_tokens =
      own_tokens_ - scorer.component().tokenizer().encode(question_.instructions).size();
  // When the options crowd the state out of the prompt, the encoder takes over.
  if (own_tokens_ + kLeastRoom > limit && option_tokens > limit / 2 && scorers_.encoder &&
      question_.type != QuestionType::noul) {
    phrased_.reset();
    is_shortlisted_ = false;
  } else if (own_tokens_ > limit) {
    throw model::too_long("The question", own_tokens_, limit,
                          "Shorten it, or use a backend that reads more.", pointer_);
  }
}

// Similarity joins a prompted noul only if it has both criteria, and settings that give it weight.
bool QuestionReader::is_compared() const {
  if (!phrased_ || question_.type != QuestionType::noul) return true;
  return !question_.options[0].description.empty() && !question_.options[1].description.empty() &&
         Blend(scorers_.lead(), &scorers_.encoder->component(), question_.type).uses_similarity();
}

void QuestionReader::encode_options() {
  const model::SentenceEncoder& encoder = *scorers_.encoder;
  for (const contract::Option& option : question_.options) {
    const std::size_t tokens =
        encoded_options_.emplace_back(encoder.tokenize(option_text(question_, option))).size();
    if (tokens > encoder.max_tokens()) {
      throw model::too_long("An option", tokens, encoder.max_tokens(), "Shorten it.", pointer_);
    }
  }
}

// Options that differ only in characters that no model can read would tie, whatever the text.
void QuestionReader::require_distinct() const {
  std::map<arch::Tokens, std::size_t> seen;
  for (std::size_t i = 0; i < question_.options.size(); ++i) {
    arch::Tokens read;
    bool has_unknown = false;
    if (phrased_ && !is_shortlisted_) {
      read = phrased_->labels[i];
      has_unknown = model::has_unknown_token(scorers_.prompts->component(), read);
    }
    if (!encoded_options_.empty()) {
      const arch::Tokens& tokens = encoded_options_[i];
      read.insert(read.end(), tokens.begin(), tokens.end());
      has_unknown |= model::has_unknown_token(scorers_.encoder->component(), tokens);
    }
    if (!has_unknown) continue;
    const auto [twin, is_new] = seen.emplace(std::move(read), i);
    if (is_new) continue;
    throw model::refusal("unreadable",
                         "This model cannot tell \"" + question_.options[twin->second].label +
                             "\" from \"" + question_.options[i].label +
                             "\": it cannot read the characters in which they differ. Use words.",
                         pointer_);
  }
}

std::uint64_t QuestionReader::fingerprint() const {
  return (phrased_ ? 3 * scorers_.prompts->component().fingerprint() : 0) +
         (scorers_.encoder ? scorers_.encoder->component().fingerprint() : 0);
}

bool QuestionReader::needs_embedding() const {
  return scorers_.encoder != nullptr && (is_taught_ || !encoded_options_.empty());
}

Error QuestionReader::no_room(const Document& document, std::size_t tokens) const {
  const bool blames_text = !scorers_.encoder && tokens >= 2 * own_tokens_;
  return model::too_long("With the question, the text", tokens, scorers_.prompts->max_tokens(),
                         std::string("Shorten the ") + (blames_text ? "text" : "question") +
                             ", or use a backend that reads more.",
                         blames_text ? document.pointer : pointer_);
}

Query QuestionReader::admit(Document& document, model::Work& work) const {
  Query query{this, &document, false};
  if (phrased_) {
    const std::size_t limit = scorers_.prompts->max_tokens();
    const std::size_t tokens = document.tokens > limit
                                   ? document.tokens + own_tokens_
                                   : scorers_.prompts->prompt(document.text, *phrased_).size();
    query.is_long = tokens > limit;
    if (query.is_long && (!scorers_.encoder || own_tokens_ + kLeastRoom > limit)) {
      throw no_room(document, tokens);
    }
    if (!query.is_long) work.add(tokens);
  }
  if (!query.is_long && needs_embedding()) {
    const model::SentenceEncoder& encoder = *scorers_.encoder;
    const bool is_new = document.encoded.empty();
    if (is_new) {
      if (scorers_.prompts)
        model::require_readable(encoder.component(), document.text, document.pointer);
      document.encoded = encoder.tokenize(document.text);
      if (document.encoded.empty()) {
        throw model::refusal("unreadable", "The text has no tokens.", document.pointer);
      }
    }
    query.is_long = document.encoded.size() > encoder.max_tokens();
    if (is_new && !query.is_long) work.add(document.encoded.size());
  }
  if (!query.is_long) return query;
  if (!document.long_text) {
    work.add(
        document.long_text.emplace(document.text, document.pointer, *scorers_.encoder).tokens());
  }
  work.add(document.long_text->finalists() * ((phrased_ ? own_tokens_ : 0) + kPassageTokens));
  return query;
}

// Empty if similarity has no part.
Task<Floats> QuestionReader::cosines(const Floats& embedding) const {
  Floats found;
  if (encoded_options_.empty()) co_return found;
  const std::vector<Floats> options = co_await scorers_.encoder->embed_cached(encoded_options_);
  for (const Floats& option : options) found.push_back(kernels::dot(embedding, option.data()));
  co_return found;
}

Floats QuestionReader::encoder_logits(const Floats& cosines) const {
  const model::Component& encoder = scorers_.encoder->component();
  return Blend(encoder, &encoder, question_.type).logits({}, cosines);
}

// The one place where the two models' opinions meet.
Floats QuestionReader::logits(const Floats& prompt_scores, const Floats& cosines) const {
  if (is_guess_) return Floats(question_.options.size());
  if (!phrased_) return encoder_logits(cosines);
  const Blend blend(scorers_.lead(), scorers_.encoder ? &scorers_.encoder->component() : nullptr,
                    question_.type);
  if (!is_shortlisted_) return blend.logits(prompt_scores, cosines);
  const Shortlist shortlist(encoder_logits(cosines));
  return shortlist.merge(blend.logits(prompt_scores, shortlist.pick(cosines)));
}

// The question as the prompted model is to see it for one text.
PromptedQuestion QuestionReader::phrased_for(const Floats& cosines) const {
  if (!is_shortlisted_) return *phrased_;
  const Shortlist shortlist(encoder_logits(cosines));
  PromptedQuestion phrased =
      scorers_.prompts->phrase(with_options(question_, shortlist.pick(question_.options)));
  // A shortlist's prior is seldom in the cache, so a model that can do without it should.
  if (!decision_settings(scorers_.lead()).flag("shortlist_prior", true)) phrased.prior_weight = 0;
  return phrased;
}

Task<std::vector<Reading>> QuestionReader::read(std::span<const Query> queries, Scorers scorers) {
  std::vector<Document*> fresh;
  std::vector<arch::Tokens> texts;
  for (const Query& query : queries) {
    Document* document = query.document;
    if (query.is_long || !query.reader->needs_embedding() || !document->embedding.empty()) continue;
    if (!fresh.empty() && fresh.back() == document) continue;
    fresh.push_back(document);
    texts.push_back(document->encoded);
  }
  if (!texts.empty()) {
    std::vector<Floats> embeddings = co_await scorers.encoder->embed(texts);
    for (std::size_t i = 0; i < fresh.size(); ++i) fresh[i]->embedding = std::move(embeddings[i]);
  }

  std::vector<Reading> readings(queries.size());
  std::vector<Floats> cosines(queries.size());
  std::vector<PromptedQuestion> prompts;
  for (std::size_t i = 0; i < queries.size(); ++i) {
    const QuestionReader& reader = *queries[i].reader;
    const Document& document = *queries[i].document;
    Reading& reading = readings[i];
    if (queries[i].is_long) continue;
    if (reader.needs_embedding()) reading.embedding = document.embedding;
    if (reader.is_taught_) reading.text = document.text;
    cosines[i] = co_await reader.cosines(reading.embedding);
    if (!reader.phrased_) continue;
    PromptedQuestion& prompted = prompts.emplace_back(reader.phrased_for(cosines[i]));
    prompted.prompt = scorers.prompts->prompt(document.text, prompted);
    if (prompted.prompt.size() > scorers.prompts->max_tokens()) {
      throw reader.no_room(document, prompted.prompt.size());
    }
    // States cannot be compared between prompts that list different options.
    if (reader.is_taught_ && !reader.is_shortlisted_) prompted.first_state = &reading.first_state;
  }

  std::vector<const PromptedQuestion*> asked;
  asked.reserve(prompts.size());
  for (const PromptedQuestion& prompted : prompts) asked.push_back(&prompted);
  std::vector<Floats> scores;
  if (!asked.empty()) scores = co_await scorers.prompts->score(asked);
  for (std::size_t i = 0, next = 0; i < queries.size(); ++i) {
    const QuestionReader& reader = *queries[i].reader;
    if (queries[i].is_long) continue;
    const Floats own = reader.phrased_ ? std::move(scores[next++]) : Floats();
    readings[i].logits = reader.logits(own, cosines[i]);
  }
  co_return readings;
}

}  // namespace offhand::decide
