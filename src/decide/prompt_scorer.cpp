#include "decide/prompt_scorer.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "decide/blend.h"

namespace offhand::decide {
namespace {

constexpr std::array<std::string_view, 2> kEmptyStates = {"", "N/A"};

// The labels are part of it, because one text can be split into options in more than one way.
std::string prior_key(const PromptedQuestion& question) {
  std::string key;
  for (const arch::Tokens& label : question.labels) {
    for (const TokenId token : label) key += std::to_string(token) + ' ';
  }
  return key + question.text;
}

std::string option_line(const contract::Option& option) {
  return "\n- " + spoken(option.label) +
         (option.description.empty() ? "" : " (" + option.description + ")");
}

// Cuts each label after the first token that no other label shares.
void keep_telling_starts(std::vector<arch::Tokens>& labels) {
  for (arch::Tokens& label : labels) {
    std::size_t shared = 0;
    for (const arch::Tokens& other : labels) {
      if (&other == &label) continue;
      const auto length = std::ranges::mismatch(label, other).in1 - label.begin();
      shared = std::max(shared, static_cast<std::size_t>(length));
    }
    label.resize(std::min(label.size(), shared + 1));
  }
}

}  // namespace

std::string spoken(std::string_view label) {
  std::string words(label);
  std::ranges::replace(words, '_', ' ');
  return words;
}

arch::Tokens PromptScorer::tokenize(std::string_view text) const {
  return component_.tokenizer().wrap(component_.tokenizer().encode(text));
}

PromptedQuestion PromptScorer::phrase(const contract::Question& question) const {
  PromptedQuestion phrased;
  const arch::Config settings = decision_settings(component_);
  phrased.opening = settings.text("state_prefix", "");
  phrased.text =
      "\n\n" + settings.text("question_prefix", "") + question.instructions + "\nOPTIONS:";
  for (const contract::Option& option : question.options) {
    phrased.text += option_line(option);
    phrased.labels.push_back(tokenize(spoken(option.label)));
    if (phrased.labels.back().empty()) throw bad_model("The tokenizer adds no end token.");
  }
  if (settings.flag("label_starts", false)) keep_telling_starts(phrased.labels);
  const bool is_score = question.type == contract::QuestionType::score;
  phrased.prior_weight =
      decision_settings(component_, question.type)
          .number("prior", is_score ? component_.settings().score_prior_weight : 1);
  return phrased;
}

arch::Tokens PromptScorer::prompt(std::string_view state, const PromptedQuestion& question) const {
  return tokenize(question.opening + std::string(state) + question.text);
}

std::size_t PromptScorer::option_tokens(const contract::Option& option) const {
  return component_.tokenizer().encode(option_line(option)).size();
}

std::size_t PromptScorer::prior_tokens(const PromptedQuestion& question) const {
  return prompt(kEmptyStates.back(), question).size();
}

Task<std::vector<arch::Floats>> PromptScorer::score(
    std::span<const PromptedQuestion* const> questions) {
  // Priors that are not cached share their passes with the real prompts.
  std::vector<arch::OptionScorer::Prompt> prompts;
  std::vector<arch::Floats> priors(questions.size());
  for (std::size_t i = 0; i < questions.size(); ++i) {
    const PromptedQuestion& question = *questions[i];
    prompts.push_back({question.prompt, question.labels});
    if (question.prior_weight == 0) {
      priors[i].resize(question.labels.size());
      continue;
    }
    if (const arch::Floats* known = priors_.find(prior_key(question))) {
      priors[i] = *known;
      continue;
    }
    for (const auto state : kEmptyStates)
      prompts.push_back({prompt(state, question), question.labels});
  }

  const model::Adapted* tuned = component_.adapted(model::Role::decisions);
  std::vector<arch::Floats> states;
  std::vector<arch::Floats> likelihoods =
      co_await scorer().score(prompts, tuned == nullptr ? nullptr : &tuned->adapter, &states);
  std::vector<arch::Floats> scores;
  auto next = likelihoods.begin();
  for (std::size_t i = 0; i < questions.size(); ++i) {
    if (questions[i]->first_state) *questions[i]->first_state = states[next - likelihoods.begin()];
    arch::Floats& score = scores.emplace_back(std::move(*next++));
    arch::Floats& prior = priors[i];
    if (prior.empty()) {
      prior.resize(score.size());
      for (std::size_t state = 0; state < kEmptyStates.size(); ++state, ++next) {
        for (std::size_t j = 0; j < prior.size(); ++j) prior[j] += (*next)[j] / kEmptyStates.size();
      }
      priors_.add(prior_key(*questions[i]), prior);
    }
    for (std::size_t j = 0; j < score.size(); ++j)
      score[j] -= questions[i]->prior_weight * prior[j];
  }
  co_return scores;
}

}  // namespace offhand::decide
