#pragma once

#include "decide/head.h"

namespace offhand::decide {

// Puts the question to each of a long text's most relevant passages, and pools the readings.
// `head` may be null. If it is not, the logits already have its part.
Task<Reading> read_long(const Query& query, const contract::Question& shown, const Head* head,
                        Scorers scorers);

}  // namespace offhand::decide
