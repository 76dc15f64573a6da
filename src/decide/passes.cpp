// Runs the models over the questions that `QuestionReader` has admitted, in shared passes.

#include <utility>

#include "decide/question_reader.h"
#include "model/vectors.h"

namespace offhand::decide {
namespace {

using arch::Floats;

// The reader gives a state for each leaf, so a huge request is read in parts.
constexpr std::size_t kMostLeavesAtOnce = 4096;

// What a head learns from, of the states of a branch's leaves.
Floats judgement_of(const std::vector<Floats>& states) {
  Floats sum(states[0].size());
  for (const Floats& state : states) model::add_scaled(sum, state, 1);
  return sum;
}

}  // namespace

Task<> QuestionReader::embed(std::span<Pending> all, const model::SentenceEncoder& encoder) {
  std::vector<Document*> fresh;
  std::vector<arch::Tokens> texts;
  for (const Pending& each : all) {
    Document& document = each.document;
    if (!each.reader.needs_embedding() || !document.embedding.empty()) continue;
    if (document.encoded.size() > encoder.max_tokens()) {
      // The reader takes it whole, in fewer tokens.
      document.embedding = co_await document.long_text->embedding({});
    } else if (fresh.empty() || fresh.back() != &document) {
      fresh.push_back(&document);
      texts.push_back(document.encoded);
    }
  }
  if (texts.empty()) co_return;
  std::vector<Floats> embeddings = co_await encoder.embed(texts);
  for (std::size_t i = 0; i < fresh.size(); ++i) fresh[i]->embedding = std::move(embeddings[i]);
}

Task<> QuestionReader::score_prompts(std::span<Pending> all, PromptScorer& scorer) {
  std::vector<PromptedQuestion> prompts;
  for (const auto& [reader, document, reading, cosines, scores] : all) {
    if (!reader.phrased_) continue;
    co_await Pause{};
    PromptedQuestion& prompted = prompts.emplace_back(reader.phrased_for(cosines));
    prompted.prompt = scorer.prompt(document.text, prompted);
    if (prompted.prompt.size() > scorer.max_tokens()) {
      throw reader.no_room(document, prompted.prompt.size());
    }
    // States cannot be compared between prompts that list different options.
    if (reader.is_taught_ && !reader.is_shortlisted_) prompted.first_state = &reading.judgement;
  }
  if (prompts.empty()) co_return;

  std::vector<const PromptedQuestion*> asked;
  asked.reserve(prompts.size());
  for (const PromptedQuestion& prompted : prompts) asked.push_back(&prompted);
  std::vector<Floats> scores = co_await scorer.score(asked);
  auto next = scores.begin();
  for (Pending& each : all) {
    if (each.reader.phrased_) each.scores = std::move(*next++);
  }
}

Task<> QuestionReader::score_branches(std::span<Pending> all, const TreeScorer& scorer) {
  for (auto next = all.begin(); next != all.end();) {
    const Document& document = next->document;
    std::vector<Pending*> asked;
    std::vector<Branch> branches;
    for (std::size_t leaves = 0;
         next != all.end() && &next->document == &document && leaves < kMostLeavesAtOnce; ++next) {
      if (!next->reader.branch_) continue;
      co_await Pause{};
      asked.push_back(&*next);
      leaves +=
          branches.emplace_back(next->reader.branch_for(document, next->cosines)).leaves.size();
    }
    if (asked.empty()) continue;
    arch::Reader::Reading read = co_await scorer.read(*document.trunk, branches);
    for (std::size_t i = 0; i < asked.size(); ++i) {
      const QuestionReader& reader = asked[i]->reader;
      auto& [scores, states] = read.judgements[i];
      if (reader.is_taught_ && !reader.is_shortlisted_) {
        asked[i]->reading.judgement = judgement_of(states);
      }
      asked[i]->reading.spare_tokens = static_cast<std::ptrdiff_t>(reader.own_tokens_) -
                                       static_cast<std::ptrdiff_t>(tokens_in_all(branches[i]));
      asked[i]->scores = option_scores(reader.question_.type, std::move(scores));
    }
  }
}

Task<std::vector<Reading>> QuestionReader::read(std::span<const Query> queries, Scorers scorers) {
  std::vector<Reading> readings(queries.size());
  std::vector<Pending> all;
  for (std::size_t i = 0; i < queries.size(); ++i) {
    const Query& query = queries[i];
    if (query.is_long || !query.nouls.empty()) continue;
    all.push_back({*query.reader, *query.document, readings[i]});
  }
  if (scorers.encoder) co_await embed(all, *scorers.encoder);
  for (Pending& each : all) {
    if (each.reader.needs_embedding()) each.reading.embedding = each.document.embedding;
    if (each.reader.is_taught_) each.reading.text = each.document.text;
    each.cosines = co_await each.reader.cosines(each.reading.embedding);
    co_await Pause{};
  }
  if (scorers.trees) co_await score_branches(all, *scorers.trees);
  if (scorers.prompts) co_await score_prompts(all, *scorers.prompts);
  for (Pending& each : all) {
    each.reading.logits = each.reader.logits(each.scores, each.cosines);
    co_await Pause{};
  }
  co_return readings;
}

}  // namespace offhand::decide
