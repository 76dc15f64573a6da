#include "decide/long_reading.h"

#include <algorithm>
#include <cmath>

#include "decide/excerpt.h"
#include "decide/shown_question.h"
#include "kernels/vector_ops.h"
#include "model/eligibility.h"
#include "model/vectors.h"

namespace offhand::decide {
namespace {

using arch::Floats;

// A passage gains this much relevance for each nat by which its answer departs from the others'.
// So small talk, which mostly agrees with itself, loses to the one sentence that says either yes or
// no.
constexpr float kSurpriseWeight = 0.12F;
// A passage that is less relevant by this much has 1/e of the weight.
constexpr float kRelevanceScale = 0.03F;
constexpr float kLeastListedWeight = 0.05F;
// A passage loses this much for each that is more relevant to the same tag, so that the text's main
// subject leaves room for the other tags.
constexpr float kTagRankCost = 0.05F;

// Passages near these are read whatever the question is.
constexpr const char* kRetractions[] = {
    "Scratch that, never mind.", "Please ignore what I said earlier.",
    "Update: it is resolved now.", "Correction: I was wrong about that.",
    "Actually, I have changed my mind."};

// Short `key: value` lines that the instructions name, such as a claim to check against the rest.
std::string named_fields(std::string_view text, const std::string& instructions) {
  constexpr std::size_t kLeastKeyBytes = 3;
  constexpr std::size_t kMostKeyBytes = 32;
  constexpr std::size_t kMostFields = 2;  // More are the turns of a conversation.
  std::string fields;
  std::size_t count = 0;
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view line = text.substr(at, text.find('\n', at) - at);
    at += line.size() + 1;
    const std::size_t colon = line.find(": ");
    if (line.size() > kMostPassageBytes || colon == line.npos || colon < kLeastKeyBytes ||
        instructions.find(spoken(line.substr(0, colon))) == std::string::npos) {
      continue;
    }
    // Otherwise it is only the first line of a longer value.
    const bool ends_here =
        at >= text.size() || text.substr(at, kMostKeyBytes).find(": ") != text.npos;
    if (!ends_here) continue;
    if (++count > kMostFields) return "";
    fields.append("\n").append(line);
  }
  return fields;
}

Task<std::vector<Floats>> embed_each(const std::vector<std::string>& texts,
                                     model::SentenceEncoder& encoder) {
  std::vector<arch::Tokens> inputs;
  for (const std::string& text : texts) {
    for (const std::string_view passage : split_passages(text)) {
      arch::Tokens tokens = encoder.tokenize(passage);
      if (tokens.size() <= encoder.max_tokens()) inputs.push_back(std::move(tokens));
    }
  }
  co_return co_await encoder.embed_cached(inputs);
}

void softmax(Floats& logits) {
  const float total = kernels::log_sum_exp(logits);
  for (float& logit : logits) logit = std::exp(logit - total);
}

Floats weigh(const std::vector<Reading>& readings, Floats relevance) {
  std::vector<Floats> answers;
  Floats usual(readings[0].logits.size());
  for (const Reading& reading : readings) {
    softmax(answers.emplace_back(reading.logits));
    model::add_scaled(usual, answers.back(), 1 / static_cast<float>(readings.size()));
  }
  for (std::size_t i = 0; i < answers.size(); ++i) {
    for (std::size_t option = 0; option < usual.size(); ++option) {
      const float p = answers[i][option];
      if (p > 1e-9F) relevance[i] += kSurpriseWeight * p * std::log(p / usual[option]);
    }
    relevance[i] /= kRelevanceScale;
  }
  softmax(relevance);
  return relevance;
}

Task<Floats> relevance_to(const contract::Question& shown, const std::string& fields,
                          const Head* head, LongText& text, model::SentenceEncoder& encoder) {
  std::vector<std::string> wording = {fields.empty() ? shown.instructions : fields};
  const std::vector<Floats> topics = co_await embed_each(wording, encoder);
  wording.clear();
  for (const contract::Option& option : shown.options) {
    if (fields.empty()) wording.push_back(option_text(shown, option));
  }
  const std::vector<Floats> options = co_await embed_each(wording, encoder);
  const std::vector<Floats> learned = head != nullptr ? head->directions() : std::vector<Floats>();
  if (shown.type != contract::QuestionType::tags || options.empty()) {
    co_return co_await text.relevance({topics, options, learned});
  }

  Floats best(text.passages().size(), -INFINITY);
  for (const Floats& tag : options) {
    const Floats own = co_await text.relevance({topics, {&tag, 1}, {}});
    float cost = 0;
    for (const std::size_t passage : ranking(own)) {
      best[passage] = std::max(best[passage], own[passage] - cost);
      cost += kTagRankCost;
    }
  }
  model::add_scaled(best, co_await text.relevance({{}, {}, learned}), 1);
  co_return best;
}

Error no_passage_fits(const Document& whole) {
  return model::refusal("too_long",
                        "No passage of the text can be read together with the question. Shorten "
                        "the question, or use a backend that reads more.",
                        whole.pointer);
}

// Fills `excerpt` with up to `most` of `places` that fit in `room`, in the text's order, and
// returns those.
std::vector<std::size_t> fill(Document& excerpt, const LongText& text,
                              std::span<const std::size_t> places, std::size_t most,
                              const std::string& fields, std::size_t room,
                              const TreeScorer& scorer) {
  const auto passage = [&](std::size_t place) { return text.passages()[text.sequence()[place]]; };
  std::vector<std::size_t> chosen;
  std::size_t tokens = scorer.tokenize(fields).size();
  for (const std::size_t place : places) {
    if (chosen.size() == most) break;
    if (fields.find(passage(place)) != std::string::npos) continue;
    const std::size_t cost = scorer.passage_tokens(passage(place));
    if (tokens + cost > room) continue;
    tokens += cost;
    chosen.push_back(place);
  }
  // Some tokenizers take more for the whole than for its parts.
  for (; !chosen.empty(); chosen.pop_back()) {
    std::vector<std::size_t> in_order = chosen;
    std::ranges::sort(in_order);
    excerpt.text.clear();
    for (const std::size_t place : in_order) excerpt.text.append(passage(place)).append("\n");
    excerpt.text += fields;
    excerpt.tokens = excerpt.trunk.emplace(scorer.tokenize(excerpt.text)).size();
    if (excerpt.tokens <= room) break;
  }
  return chosen;
}

// One trunk holds the passages, so that a later one can overrule an earlier one.
Task<Reading> read_together(const Query& query, const std::string& fields, Floats relevance,
                            const Head* head, Scorers scorers) {
  LongText& text = *query.document->long_text;
  const std::vector<std::string> wording(std::begin(kRetractions), std::end(kRetractions));
  const std::vector<Floats> retractions = co_await embed_each(wording, *scorers.encoder);
  const Floats retraction = co_await text.relevance({{}, retractions, {}});
  Document excerpt;
  const std::vector<std::size_t> chosen =
      fill(excerpt, text, reading_priority(text.sequence(), relevance, retraction),
           query.reader->most_passages(), fields, query.reader->room(), *scorers.trees);
  if (chosen.empty()) throw no_passage_fits(*query.document);

  // The excerpt's own embedding and spelling would be mostly those of its small talk.
  Floats weights = std::move(relevance);
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const bool is_field = fields.find(text.passages()[i]) != std::string::npos;
    weights[i] = is_field ? -INFINITY : weights[i] / kRelevanceScale;
  }
  softmax(weights);
  excerpt.embedding = co_await text.embedding(weights);
  const Query whole{query.reader, &excerpt};
  Reading reading = std::move((co_await QuestionReader::read({&whole, 1}, scorers))[0]);
  reading.spare_tokens += static_cast<std::ptrdiff_t>(query.excerpt_tokens) -
                          static_cast<std::ptrdiff_t>(excerpt.tokens);
  reading.text.clear();
  for (const std::size_t place : chosen) {
    const std::size_t index = text.sequence()[place];
    const std::string passage(text.passages()[index]);
    if (std::ranges::count(reading.passages, passage) > 0) continue;
    reading.passages.push_back(passage);
    if (reading.text.empty() || weights[index] >= kLeastListedWeight) {
      reading.text += passage + '\n';
    }
  }
  if (head != nullptr) reading.logits = head->logits(features_of(reading, scorers));
  co_return reading;
}

// Puts the question to each of the most relevant passages, and pools the readings.
Task<Reading> read_apart(const Query& query, const std::string& fields, Floats relevance,
                         const Head* head, Scorers scorers) {
  const Document& whole = *query.document;
  const LongText& text = *whole.long_text;
  std::vector<std::unique_ptr<Document>> finalists;
  std::vector<Query> queries;
  Floats their_relevance;
  for (std::size_t left = relevance.size(); left > 0 && queries.size() < text.finalists(); --left) {
    const auto best = std::ranges::max_element(relevance);
    const float score = std::exchange(*best, -INFINITY);
    const std::string passage(text.passages()[best - relevance.begin()]);
    if (fields.find(passage) != std::string::npos) continue;
    // As in a short text, a small part that the model cannot read is passed over.
    try {
      auto finalist = std::make_unique<Document>(passage + fields, whole.pointer, scorers);
      model::Work counted_already;
      const Query asked = query.reader->admit(*finalist, counted_already);
      if (asked.is_long) continue;
      finalists.push_back(std::move(finalist));
      queries.push_back(asked);
      their_relevance.push_back(score);
    } catch (const Error& error) {
      if (error.code != ErrorCode::ineligible) throw;
    }
  }
  if (queries.empty()) throw no_passage_fits(whole);

  std::vector<Reading> readings = co_await QuestionReader::read(queries, scorers);
  for (Reading& reading : readings) {
    if (head != nullptr) reading.logits = head->logits(features_of(reading, scorers));
  }
  Floats weights = weigh(readings, std::move(their_relevance));
  Reading pooled;
  for (std::size_t turn = 0; turn < readings.size(); ++turn) {
    const std::size_t i = std::ranges::max_element(weights) - weights.begin();
    const float weight = std::exchange(weights[i], -1);
    for (Floats Reading::* part : {&Reading::logits, &Reading::embedding, &Reading::judgement}) {
      (pooled.*part).resize((readings[i].*part).size());
      model::add_scaled(pooled.*part, readings[i].*part, weight);
    }
    if (weight < kLeastListedWeight) continue;
    const std::string& read = finalists[i]->text;
    pooled.passages.push_back(read.substr(0, read.size() - fields.size()));
    pooled.text += read + '\n';
  }
  // A tag applies if it applies anywhere.
  if (query.reader->question().type == contract::QuestionType::tags) {
    for (const Reading& reading : readings) {
      std::ranges::transform(pooled.logits, reading.logits, pooled.logits.begin(),
                             std::ranges::max);
    }
  }
  co_return pooled;
}

}  // namespace

Task<Reading> read_long(const Query& query, const Head* head, Scorers scorers) {
  Document& whole = *query.document;
  const contract::Question& shown = query.reader->question();
  const std::string fields = named_fields(whole.text, shown.instructions);
  Floats relevance = co_await relevance_to(shown, fields, head, *whole.long_text, *scorers.encoder);
  const auto read = query.reader->is_branch() ? read_together : read_apart;
  co_return co_await read(query, fields, std::move(relevance), head, scorers);
}

}  // namespace offhand::decide
