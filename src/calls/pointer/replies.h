#pragma once

// What someone says after an app has asked for a call's missing values.

#include <span>
#include <string>

#include "calls/pointer/ensemble.h"

namespace offhand::pointer {

// The slots at or below any of these JSON pointers.
std::vector<std::size_t> slots_under(const forms::Form& form,
                                     std::span<const std::string> pointers);

// The request's pending calls with what the query gives them. Empty if it gives them nothing, or is
// likelier to be the new command whose logit is `command_logit`.
Task<std::vector<forms::Call>> read_reply(const contract::CallRequest& request, const Input& query,
                                          float command_logit, Ensemble& ensemble, Work& work);

}  // namespace offhand::pointer
