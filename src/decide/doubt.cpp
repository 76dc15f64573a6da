#include "decide/doubt.h"

#include <algorithm>

namespace offhand::decide {
namespace {

// One example in this many.
constexpr std::size_t kExamplesAForeign = 5;

Task<bool> takes_other_languages(const contract::Question& question, const Head* head) {
  if ((head != nullptr && head->has_other_languages) || names_language(question)) co_return true;
  co_return co_await teaches_other_languages(question.examples);
}

// Enough of them to tell their language. A label is often a name, but a level describes itself.
std::string descriptions_of(const contract::Question& question) {
  constexpr std::size_t kEnoughBytes = 4096;
  const bool are_levels = question.type == contract::QuestionType::score;
  std::string words;
  for (const contract::Option& option : question.options) {
    const std::string& own = are_levels ? option.label : option.description;
    if (!own.empty() && words.size() + own.size() < kEnoughBytes) words += own + '\n';
  }
  return words;
}

}  // namespace

bool names_language(const contract::Question& question) {
  if (question.type != contract::QuestionType::choice) return false;
  std::vector<std::string> labels;
  labels.reserve(question.options.size());
  for (const contract::Option& option : question.options) labels.push_back(option.label);
  return english::asks_language(question.instructions, labels);
}

bool asks_if_english(const contract::Question& question) {
  return question.type == contract::QuestionType::noul && question.options[0].description.empty() &&
         question.options[1].description.empty() && english::asks_if_english(question.instructions);
}

Task<bool> teaches_other_languages(std::span<const contract::Example> examples) {
  std::size_t foreign = 0;
  for (const contract::Example& example : examples) {
    foreign += english::find_foreign(example.state).is_foreign() ? 1 : 0;
    co_await Pause{};
  }
  const bool is_enough = foreign * kExamplesAForeign >= examples.size();
  co_return foreign > 0 && is_enough;
}

Task<model::Unread> admit_unread(const model::Legibility& state, const contract::Question& question,
                                 const Head* head, const model::Component& lead) {
  const bool takes_foreign = state.has_foreign() && co_await takes_other_languages(question, head);
  state.require_enough(takes_foreign, "/state");
  model::Unread unread = state.unread(takes_foreign);
  // Examples say what the question means, whatever its words.
  if (head != nullptr || !question.examples.empty()) co_return unread;
  const auto doubt = [&](std::string_view words) {
    const auto own = model::Legibility(lead.settings(), lead.tokenizer(), words).unread(false);
    unread.parts.insert(unread.parts.end(), own.parts.begin(), own.parts.end());
    unread.doubt = std::max(unread.doubt, std::min(own.doubt, model::Unread::kDoubtOfClause));
  };
  doubt(question.instructions);
  const std::string options = descriptions_of(question);
  if (english::find_foreign(options).is_foreign() && !names_language(question)) doubt(options);
  co_return unread;
}

void pull_towards_even(std::span<double> probabilities, contract::QuestionType type, double doubt) {
  const double even =
      type == contract::QuestionType::tags ? 0.5 : 1 / static_cast<double>(probabilities.size());
  for (double& probability : probabilities) probability += doubt * (even - probability);
}

}  // namespace offhand::decide
