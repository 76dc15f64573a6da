#include "contract/answer.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace offhand::contract {
namespace {

double noul_confidence(double yes) {
  return std::abs(2 * yes - 1);
}

Json by_label(const Question& question, std::span<const double> probabilities) {
  Json labelled = Json::object();
  for (std::size_t i = 0; i < probabilities.size(); ++i) {
    append_member(labelled, question.options[i].label, probabilities[i]);
  }
  return labelled;
}

// As sure as its least sure tag, so a threshold passes it exactly when it would pass each noul.
void add_tags(const Question& question, std::span<const double> probabilities, Json& answer) {
  Json tags = Json::array();
  double confidence = 1;
  for (std::size_t i = 0; i < probabilities.size(); ++i) {
    if (probabilities[i] >= 0.5) tags.push_back(question.options[i].label);
    confidence = std::min(confidence, noul_confidence(probabilities[i]));
  }
  append_member(answer, "tags", std::move(tags));
  append_member(answer, "probabilities", by_label(question, probabilities));
  append_member(answer, "confidence", confidence);
}

void add_choice(const Question& question, std::span<const double> probabilities, Json& answer) {
  append_member(answer, "choice", question.options[most_likely(question, probabilities)].label);
  append_member(answer, "probabilities", by_label(question, probabilities));
  append_member(answer, "confidence", peak_confidence(probabilities));
}

void add_score(const Question& question, std::span<const double> probabilities, Json& answer) {
  Json legend = Json::object();
  Json by_level = Json::object();
  for (std::size_t i = 0; i < probabilities.size(); ++i) {
    append_member(legend, std::to_string(i), question.levels[i]);
    append_member(by_level, std::to_string(i), probabilities[i]);
  }
  append_member(answer, "score", expected_level(probabilities));
  append_member(answer, "legend", std::move(legend));
  append_member(answer, "probabilities", std::move(by_level));
  append_member(answer, "confidence", spread_confidence(probabilities));
}

}  // namespace

double peak_confidence(std::span<const double> probabilities) {
  if (probabilities.size() == 1) return 1;
  const double chance = 1.0 / static_cast<double>(probabilities.size());
  const double top = *std::max_element(probabilities.begin(), probabilities.end());
  return std::clamp((top - chance) / (1 - chance), 0.0, 1.0);
}

double spread_confidence(std::span<const double> probabilities) {
  if (probabilities.size() == 1) return 1;
  const auto mode = static_cast<double>(
      std::max_element(probabilities.begin(), probabilities.end()) - probabilities.begin());
  double distance = 0;
  for (std::size_t i = 0; i < probabilities.size(); ++i) {
    distance += probabilities[i] * std::abs(static_cast<double>(i) - mode);
  }
  const auto levels = static_cast<double>(probabilities.size());
  const double uniform_distance = std::floor(levels * levels / 4) / levels;
  return std::max(0.0, 1 - distance / uniform_distance);
}

double expected_level(std::span<const double> probabilities) {
  double level = 0;
  for (std::size_t i = 0; i < probabilities.size(); ++i) {
    level += static_cast<double>(i) * probabilities[i];
  }
  return std::min(level, static_cast<double>(probabilities.size() - 1));
}

std::size_t most_likely(const Question& question, std::span<const double> probabilities) {
  std::size_t best = 0;
  for (std::size_t i = 1; i < probabilities.size(); ++i) {
    const bool wins_tie = question.type == QuestionType::choice &&
                          probabilities[i] == probabilities[best] &&
                          question.options[i].label < question.options[best].label;
    if (probabilities[i] > probabilities[best] || wins_tie) best = i;
  }
  return best;
}

Json example_answer(const Question& question, std::size_t option) {
  if (question.type == QuestionType::noul) return option == 1;
  return question.type == QuestionType::score ? Json(option) : Json(question.options[option].label);
}

Json answer_json(const Question& question, std::span<const double> probabilities) {
  Json answer = Json::object();
  append_member(answer, "type", std::string(type_name(question.type)));
  if (question.type == QuestionType::choice) {
    add_choice(question, probabilities, answer);
  } else if (question.type == QuestionType::score) {
    add_score(question, probabilities, answer);
  } else if (question.type == QuestionType::tags) {
    add_tags(question, probabilities, answer);
  } else {
    append_member(answer, "noul", probabilities[1]);
    append_member(answer, "confidence", noul_confidence(probabilities[1]));
  }
  return answer;
}

}  // namespace offhand::contract
