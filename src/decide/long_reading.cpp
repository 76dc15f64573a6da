#include "decide/long_reading.h"

#include <algorithm>
#include <cmath>

#include "decide/shown_question.h"
#include "decide/vectors.h"
#include "kernels/vector_ops.h"
#include "model/eligibility.h"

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
    add_scaled(usual, answers.back(), 1 / static_cast<float>(readings.size()));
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

}  // namespace

Task<Reading> read_long(const Query& query, const contract::Question& shown, const Head* head,
                        Scorers scorers) {
  Document& whole = *query.document;
  LongText& text = *whole.long_text;
  const std::string fields = named_fields(whole.text, shown.instructions);
  std::vector<std::string> wording = {fields.empty() ? shown.instructions : fields};
  const std::vector<Floats> topics = co_await embed_each(wording, *scorers.encoder);
  wording.clear();
  for (const contract::Option& option : shown.options) {
    if (fields.empty()) wording.push_back(option_text(shown, option));
  }
  const std::vector<Floats> options = co_await embed_each(wording, *scorers.encoder);
  const std::vector<Floats> learned = head != nullptr ? head->directions() : std::vector<Floats>();
  Floats relevance = co_await text.relevance({topics, options, learned});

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
  if (queries.empty()) {
    throw model::refusal(
        "too_long",
        "No passage of the text can be read together with the question. Shorten the "
        "question, or use a backend that reads more.",
        whole.pointer);
  }

  std::vector<Reading> readings = co_await QuestionReader::read(queries, scorers);
  for (Reading& reading : readings) {
    if (head != nullptr) reading.logits = head->logits(features_of(reading, scorers));
  }
  Floats weights = weigh(readings, std::move(their_relevance));
  Reading pooled;
  for (std::size_t turn = 0; turn < readings.size(); ++turn) {
    const std::size_t i = std::ranges::max_element(weights) - weights.begin();
    const float weight = std::exchange(weights[i], -1);
    for (Floats Reading::* part : {&Reading::logits, &Reading::embedding, &Reading::first_state}) {
      (pooled.*part).resize((readings[i].*part).size());
      add_scaled(pooled.*part, readings[i].*part, weight);
    }
    if (weight < kLeastListedWeight) continue;
    const std::string& read = finalists[i]->text;
    pooled.passages.push_back(read.substr(0, read.size() - fields.size()));
    pooled.text += read + '\n';
  }
  co_return pooled;
}

}  // namespace offhand::decide
