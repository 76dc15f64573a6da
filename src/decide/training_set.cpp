#include "decide/training_set.h"

#include <algorithm>
#include <bit>

#include "contract/limits.h"
#include "decide/head_json.h"
#include "decide/lesson.h"
#include "decide/readings.h"
#include "model/eligibility.h"
#include "model/vectors.h"

namespace offhand::decide {
namespace {

using arch::Floats;
using IdentityBytes = std::array<std::uint8_t, 8>;

// Examples that share passes. Each group is cached as it ends, so an abort loses little.
constexpr std::size_t kGroup = 8;
// Spelling runs no model, but takes time too.
constexpr std::size_t kSpelledBytesAToken = 16;
// With more unreadable examples than one in this many, they are for another model.
constexpr std::size_t kExamplesAnUnread = 8;

Task<> wait_for(const model::Turns::Ticket& ticket, model::JobStatus& status) {
  status.is_waiting = true;
  while (!ticket.is_up()) co_await Pause{};
  status.is_waiting = false;
}

// A long text's passages are kept as their bytes, since the spelling comes from them.
Floats pack(const Reading& reading) {
  const std::string& text = reading.text;
  const Floats parts[] = {reading.logits, reading.embedding, reading.judgement,
                          reading.passages.empty() ? Floats() : Floats(text.begin(), text.end())};
  return model::join_vectors(parts);
}

Reading unpack_reading(const Floats& packed, const std::string& state) {
  std::vector<Floats> parts = model::split_vectors(packed);
  std::string text = parts[3].empty() ? state : "";
  for (const float byte : parts[3]) text += static_cast<char>(byte);
  return {std::move(parts[0]), std::move(parts[1]), std::move(parts[2]), std::move(text), {}};
}

// The identity goes in bytes, which floats hold exactly.
void pack(const Anchor& anchor, std::vector<Floats>& parts) {
  const auto identity = std::bit_cast<IdentityBytes>(anchor.identity);
  parts.emplace_back(identity.begin(), identity.end());
  parts.emplace_back(anchor.sketch.begin(), anchor.sketch.end());
  parts.emplace_back(anchor.answer.begin(), anchor.answer.end());
  parts.push_back(anchor.lifts);
}

Anchor unpack_anchor(const Floats* parts) {
  IdentityBytes identity;
  std::ranges::copy(parts[0], identity.begin());
  Anchor anchor{
      std::bit_cast<std::uint64_t>(identity), {}, {parts[2].begin(), parts[2].end()}, parts[3]};
  std::ranges::copy(parts[1], anchor.sketch.begin());
  return anchor;
}

Floats pack(const Head& head, const std::vector<std::size_t>& unread) {
  std::vector<Floats> parts(head.codes.begin(), head.codes.end());
  parts.insert(parts.end(), {{head.untaught_weight, head.trust, head.stretch},
                             head.has_examples,
                             head.bias,
                             head.scales,
                             Floats(unread.begin(), unread.end())});
  for (const Anchor& anchor : head.anchors) pack(anchor, parts);
  return model::join_vectors(parts);
}

Head unpack_head(const Floats& packed, std::vector<std::size_t>& unread) {
  std::vector<Floats> parts = model::split_vectors(packed);
  const Floats* rest = &parts[kBlocks];
  Head head{{}, rest[0][0], rest[0][1], rest[0][2], rest[1], rest[2], rest[3], {}};
  std::move(parts.begin(), parts.begin() + kBlocks, head.codes.begin());
  unread.assign(rest[4].begin(), rest[4].end());
  for (rest += 5; rest < parts.data() + parts.size(); rest += 4) {
    head.anchors.push_back(unpack_anchor(rest));
  }
  return head;
}

}  // namespace

TrainingSet::TrainingSet(const contract::Question& shown, std::optional<Head> base,
                         const QuestionReader* reader, Scorers scorers, TrainingCache& cache)
    : question_(shown),
      base_(std::move(base)),
      reader_(reader),
      scorers_(scorers),
      cache_(cache),
      question_hash_(std::to_string(hash_bytes(question_key(shown))) + ' ') {}

std::string TrainingSet::pointer(std::size_t example) const {
  return contract::question_pointer(question_) + "/examples/" + std::to_string(example) + "/state";
}

std::string TrainingSet::reading_key(std::size_t example) const {
  return question_hash_ + question_.examples[example].state;
}

std::string TrainingSet::head_key() const {
  std::string key = question_hash_ + (reader_ == nullptr ? "spelled " : "read ");
  if (base_) {
    const Floats packed = pack(*base_, {});
    const auto bytes = std::as_bytes(std::span(packed));
    key += std::to_string(hash_bytes({reinterpret_cast<const char*>(bytes.data()), bytes.size()}));
  }
  key += ' ';
  for (const auto& [state, answer, tags] : question_.examples) {
    for (const std::size_t tag : tags) key += std::to_string(tag) + ',';
    key += std::to_string(answer) + ' ' + std::to_string(state.size()) + ' ' + state;
  }
  return key;
}

std::optional<Head> TrainingSet::known_head() {
  const Floats* known = cache_.heads.find(head_key());
  if (known == nullptr) return std::nullopt;
  Head head = unpack_head(*known, unread_);
  head.is_for_tags = question_.type == contract::QuestionType::tags;
  return head;
}

void TrainingSet::require_two_answers() const {
  const std::vector<contract::Example>& examples = question_.examples;
  const auto differs = [&](const auto& example) {
    return example.answer != examples[0].answer || example.tags != examples[0].tags;
  };
  const bool has_one_answer =
      question_.options.size() == 1 && question_.type != contract::QuestionType::tags;
  if (has_one_answer || std::ranges::any_of(examples, differs)) return;
  throw model::refusal(
      "needs_examples",
      "Here the examples are all that the model has to go by, and they all have the "
      "same answer. Add `examples` of the other answers.",
      contract::question_pointer(question_) + "/examples");
}

Task<> TrainingSet::admit(model::Work& work) {
  if (!base_ && (reader_ == nullptr || reader_->is_guess())) require_two_answers();
  // Far too many words are refused before any is tokenized.
  model::Work least = work;
  for (std::size_t i = 0; reader_ != nullptr && i < question_.examples.size(); ++i) {
    const std::size_t tokens = model::least_tokens(question_.examples[i].state);
    if (tokens <= scorers_.max_state_tokens() && cache_.readings.find(reading_key(i)) == nullptr)
      least.add(tokens);
    co_await Pause{};
  }
  std::optional<Error> refused;
  bool may_pass = scorers_.trees != nullptr;
  for (std::size_t i = 0; i < question_.examples.size(); ++i) {
    co_await Pause{};
    const std::string& state = question_.examples[i].state;
    try {
      if (reader_ == nullptr) {
        require_spellable(state, pointer(i));
        work.add(state.size() / kSpelledBytesAToken);
      } else if (cache_.readings.find(reading_key(i)) == nullptr) {
        Document document(state, pointer(i), scorers_);
        reader_->admit(document, work);
      }
    } catch (const Error& error) {
      if (error.fields.empty()) throw;
      unread_.push_back(i);
      may_pass = may_pass && error.reason == "unreadable" && state.size() <= kMaxSpelledBytes &&
                 unread_.size() * kExamplesAnUnread <= question_.examples.size();
      if (!refused) {
        refused.emplace(error.code, error.reason,
                        "Example " + std::to_string(i + 1) + " cannot be used. " + error.what());
      }
      if (refused->fields.size() < contract::kMaxListedProblems) {
        refused->fields.push_back({pointer(i), error.what()});
      }
      if (!may_pass && refused->fields.size() == contract::kMaxListedProblems) break;
    }
  }
  if (refused && !may_pass) throw Error(*refused);
}

void TrainingSet::name_unread(Json& response) const {
  if (!unread_.empty()) append_member(response, "unread_examples", unread_);
}

bool TrainingSet::is_unread(std::size_t example) const {
  return std::ranges::binary_search(unread_, example);
}

// To the models, an example that they cannot read is the mean of the others.
void TrainingSet::fill_in_unread(std::vector<Features>& features) const {
  if (unread_.empty()) return;
  const float share = 1 / static_cast<float>(features.size() - unread_.size());
  Features mean;
  const auto add = [&](Floats& sum, const Floats& values) {
    sum.resize(values.size());
    model::add_scaled(sum, values, share);
  };
  for (std::size_t i = 0; i < features.size(); ++i) {
    if (is_unread(i)) continue;
    add(mean.untaught, features[i].untaught);
    for (std::size_t block = 0; block < kGrams; ++block) {
      add(mean.blocks[block], features[i].blocks[block]);
    }
  }
  for (const std::size_t i : unread_) {
    features[i].is_filled_in = true;
    features[i].untaught = mean.untaught;
    std::copy_n(mean.blocks.begin(), kGrams, features[i].blocks.begin());
  }
}

Features TrainingSet::features_from(const Reading& reading, std::size_t example) const {
  Features features = features_of(reading, scorers_);
  features.is_excerpt = reading.text != question_.examples[example].state;
  return features;
}

Task<> TrainingSet::read_fresh(std::span<const std::size_t> examples,
                               std::vector<Features>& features) {
  std::vector<std::unique_ptr<Document>> documents;
  std::vector<Query> queries;
  model::Work work;
  for (const std::size_t i : examples) {
    documents.push_back(
        std::make_unique<Document>(question_.examples[i].state, pointer(i), scorers_));
    queries.push_back(reader_->admit(*documents.back(), work));
  }
  std::vector<Reading> readings = co_await read_queries(queries, {}, scorers_);
  for (std::size_t i = 0; i < examples.size(); ++i) {
    spare_tokens_ += readings[i].spare_tokens;
    cache_.readings.add(reading_key(examples[i]), pack(readings[i]));
    features[examples[i]] = features_from(readings[i], examples[i]);
  }
}

Task<std::vector<Features>> TrainingSet::read_examples() {
  std::vector<Features> features(question_.examples.size());
  std::vector<std::size_t> fresh;
  for (std::size_t i = 0; i < features.size(); ++i) {
    const std::string& state = question_.examples[i].state;
    if (reader_ == nullptr || is_unread(i)) {
      features[i] = features_of(unread(state, question_.options.size()), scorers_);
    } else if (const Floats* known = cache_.readings.find(reading_key(i))) {
      features[i] = features_from(unpack_reading(*known, state), i);
    } else {
      fresh.push_back(i);
    }
    co_await Pause{};
  }
  // The first goes alone, and leaves the question's prior in its cache for the others.
  for (std::size_t next = 0; next < fresh.size();) {
    const std::size_t count = next == 0 ? 1 : std::min(kGroup, fresh.size() - next);
    co_await read_fresh({&fresh[next], count}, features);
    next += count;
  }
  fill_in_unread(features);
  co_return features;
}

Task<std::vector<Features>> TrainingSet::features(model::JobStatus& status) {
  const model::Turns::Ticket ticket(cache_.turns);
  co_await wait_for(ticket, status);
  co_return co_await read_examples();
}

Task<Head> TrainingSet::fit_on(std::span<const Sample> samples) const {
  const bool is_for_reader = reader_ != nullptr && reader_->is_branch();
  return learn_head(samples, {question_.type, question_.options.size(), is_for_reader},
                    base_ ? &*base_ : nullptr);
}

Task<Head> TrainingSet::fit(const std::vector<Features>& features) {
  std::vector<Sample> samples;
  samples.reserve(features.size());
  for (std::size_t i = 0; i < features.size(); ++i) {
    samples.push_back({&features[i], &question_.examples[i]});
  }
  Head head = co_await fit_on(samples);
  if (reader_ != nullptr) head.model = reader_->fingerprint();
  cache_.heads.add(head_key(), pack(head, unread_));
  co_return head;
}

Task<Head> TrainingSet::learn(model::JobStatus& status) {
  const model::Turns::Ticket ticket(cache_.turns);
  co_await wait_for(ticket, status);
  if (std::optional<Head> known = known_head()) co_return std::move(*known);
  const std::vector<Features> features = co_await read_examples();
  co_return co_await fit(features);
}

}  // namespace offhand::decide
