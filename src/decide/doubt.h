#pragma once

#include <span>

#include "contract/request.h"
#include "decide/head.h"
#include "model/legibility.h"

// What an answer makes of words that the model cannot see, or reads poorly.
namespace offhand::decide {

// It is a choice of the language that the text is in.
bool names_language(const contract::Question& question);

// It is a bare noul that asks whether the text is in English.
bool asks_if_english(const contract::Question& question);

// Enough of the examples are in other languages than English to teach a head those.
Task<bool> teaches_other_languages(std::span<const contract::Example> examples);

// What the model misses of the state and the instructions. Throws `ineligible` if that is too much.
// `head` is the caller's, or null.
Task<model::Unread> admit_unread(const model::Legibility& state, const contract::Question& question,
                                 const Head* head, const model::Component& lead);

void pull_towards_even(std::span<double> probabilities, contract::QuestionType type, double doubt);

}  // namespace offhand::decide
