#pragma once

// The turns of a conversation, which `generate` and `call` both take.

#include "contract/field.h"
#include "contract/request.h"

namespace offhand::contract {

// Returns whether there are any. What they hold is the chat template's business.
bool check_objects(const Field& list, std::string_view noun);

Message read_message(const Field& field);

}  // namespace offhand::contract
