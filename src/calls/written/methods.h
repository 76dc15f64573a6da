#pragma once

#include "model/services.h"

namespace offhand::written {

// `call` and `extract` on Needle 2 and 3.
extern const model::Method<model::Caller> kNeedleCalls;

// `extract` on any model with a chat template, and `call` if the template shows tools. The host
// renders the prompt: see web/sdk/worker/form-prompts.ts.
extern const model::Method<model::Caller> kChatCalls;

}  // namespace offhand::written
