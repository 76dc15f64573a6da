#pragma once

#include <vector>

#include "base/json.h"
#include "decide/training_set.h"

namespace offhand::decide {

// `teach`'s report on how each example is answered by a head that was taught without it. `features`
// are those of the training set, and `asked` is its question as the caller gave it.
Task<Json> cross_validate(const contract::Question& asked, const TrainingSet& training_set,
                          const std::vector<Features>& features);

}  // namespace offhand::decide
