#pragma once

// What someone says after an app has asked for a call's missing values.

#include <span>
#include <string>

#include "calls/pointer/grouping.h"

namespace offhand::pointer {

// The slots at or below any of these JSON pointers.
std::vector<std::size_t> slots_under(const forms::Form& form,
                                     std::span<const std::string> pointers);

// The calls that the text makes of a pending one, which are several if it lists values. One for an
// array of objects goes to the first item that `missing` names.
std::vector<Filling> fill_reply(const Subject& subject, Findings found,
                                std::span<const std::string> missing);

// Whether the text is that reply, given the logits for it and for a new command.
bool is_reply(const Subject& subject, std::span<const Filling> reply, float reply_logit,
              float command_logit, const Input& input);

// A field that was missing although it is optional stays so until a reply gives it.
void keep_missing(Filling& filling, const forms::Form& form, const contract::Pending& pending);

}  // namespace offhand::pointer
