#pragma once

#include "model/services.h"

namespace offhand::tasks {

// `extract` on any model with a chat template, and `call` if the template shows tools. The host
// renders the prompt: see web/sdk/worker/form-prompts.ts.
extern const Method<Caller> kChatCalls;

}  // namespace offhand::tasks
