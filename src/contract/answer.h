#pragma once

#include <span>

#include "base/json.h"
#include "contract/request.h"

namespace offhand::contract {

// How far the top probability stands above chance: 0 for a uniform distribution, 1 for certainty.
double peak_confidence(std::span<const double> probabilities);

// How closely the mass gathers round the most likely level: 0 when as spread as a uniform one.
double spread_confidence(std::span<const double> probabilities);

// The mean level, from 0 to the number of levels less one.
double expected_level(std::span<const double> probabilities);

// System One's answer. `probabilities` has an entry for each of `question.options`. They sum to 1,
// but each tag has its own. Of tied labels, the first in byte order is chosen, whatever order the
// caller gave them in.
Json answer_json(const Question& question, std::span<const double> probabilities);

// An option as an example gives it: a label, a boolean, a level or one tag.
Json example_answer(const Question& question, std::size_t option);

// The index of the option that `answer_json` favours. Of tied levels, the lowest.
std::size_t most_likely(const Question& question, std::span<const double> probabilities);

}  // namespace offhand::contract
