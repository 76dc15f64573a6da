#pragma once

// What someone says after an app has asked for a call's missing values.

#include <span>
#include <string>

#include "calls/pointer/grouping.h"

namespace offhand::pointer {

// The slots at or below any of these JSON pointers.
std::vector<std::size_t> slots_under(const forms::Form& form,
                                     std::span<const std::string> pointers);

// A value for an array of objects goes to the first item that `missing` names.
Filling fill_reply(const Subject& subject, const Evidence& evidence, const Input& input,
                   std::span<const std::string> missing);

// Whether the text is that reply, given the pointer's logits for it and for a new command.
bool is_reply(const Filling& reply, float reply_logit, float command_logit, const Words& words);

}  // namespace offhand::pointer
