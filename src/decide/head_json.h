#pragma once

#include "base/json.h"
#include "decide/head.h"

// Each question here is as it is shown, so the order of a choice's labels makes no difference.
namespace offhand::decide {

// All that defines a question, as one text that no other question shares.
std::string question_key(const contract::Question& question);

Json head_json(const Head& head, const contract::Question& question);

// Throws `invalid_request` for a head that is damaged, or was taught for another question.
Head parse_head(const Json& json, const contract::Question& question);

// Throws `ineligible` for a head that was taught on other weights.
void require_model(const Head& head, const QuestionReader& reader);

}  // namespace offhand::decide
