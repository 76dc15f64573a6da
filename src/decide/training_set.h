#pragma once

#include <optional>
#include <string>
#include <vector>

#include "decide/fit.h"
#include "model/job.h"
#include "model/vector_cache.h"

namespace offhand::decide {

// What a model remembers of examples, by their content.
struct TrainingCache {
  model::VectorCache readings{std::size_t{16} << 20};
  model::VectorCache heads{std::size_t{8} << 20};
  model::Turns turns;  // Jobs learn one at a time, so those with the same examples share the work.
};

// One question's examples, on their way to a head.
class TrainingSet {
 public:
  // `reader` is null to go by spelling alone, and must outlive it, as must `shown` and `cache`.
  // `base` is a head for the examples to add to.
  TrainingSet(const contract::Question& shown, std::optional<Head> base,
              const QuestionReader* reader, Scorers scorers, TrainingCache& cache);

  [[nodiscard]] const std::vector<contract::Example>& examples() const {
    return question_.examples;
  }

  std::optional<Head> known_head();

  // Runs no model, and counts only examples that are not cached. Throws `ineligible` with a field
  // for each example that cannot be read, unless those can teach by their spelling alone.
  Task<> admit(model::Work& work);
  // Adds those to a response, if there are any. Call `admit`, or find the head known, before it.
  void name_unread(Json& response) const;
  // Of the work that `admit` counted, what reading did not take.
  [[nodiscard]] std::ptrdiff_t spare_tokens() const { return spare_tokens_; }

  // One for each example.
  Task<std::vector<Features>> features(model::JobStatus& status);
  Task<Head> fit(const std::vector<Features>& features);
  // On some of the examples, and leaves nothing in the cache.
  Task<Head> fit_on(std::span<const Sample> samples) const;
  // Both of the first two, unless the head is known.
  Task<Head> learn(model::JobStatus& status);

 private:
  [[nodiscard]] std::string pointer(std::size_t example) const;
  [[nodiscard]] std::string reading_key(std::size_t example) const;
  [[nodiscard]] std::string head_key() const;
  void require_two_answers() const;
  [[nodiscard]] bool is_unread(std::size_t example) const;
  [[nodiscard]] Features features_from(const Reading& reading, std::size_t example) const;
  void fill_in_unread(std::vector<Features>& features) const;
  Task<std::vector<Features>> read_examples();
  Task<> read_fresh(std::span<const std::size_t> examples, std::vector<Features>& features);

  const contract::Question& question_;
  std::optional<Head> base_;
  const QuestionReader* reader_;
  Scorers scorers_;
  TrainingCache& cache_;
  std::string question_hash_;
  std::vector<std::size_t> unread_;  // In rising order.
  std::ptrdiff_t spare_tokens_ = 0;
};

}  // namespace offhand::decide
