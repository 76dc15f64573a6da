// Decoders, and the models that others trained for decisions or calls.
#include "arch/kev.h"
#include "calls/written/chat_caller.h"
#include "calls/written/needle_caller.h"
#include "decide/readouts/kev.h"
#include "decide/readouts/letters.h"
#include "decide/readouts/markers.h"
#include "model/family.h"

namespace offhand::tasks {
namespace {

constexpr Family::Member kMembers[] = {
    {"llama", &arch::kLlama},   {"modernbert", &arch::kModernBert}, {"qwen2", &arch::kLlama},
    {"qwen3", &arch::kLlama},   {"qwen3_5", &arch::kQwen35},        {"kev", &arch::kKev},
    {"needle", &arch::kNeedle},
};

constexpr const Method<Decider>* kDeciders[] = {
    &kMarkerDecisions,
    &kKevDecisions,
    &kLetterDecisions,
};

constexpr const Method<Caller>* kCallers[] = {&kNeedleCalls, &kChatCalls};

}  // namespace

const Family kExtendedFamily = {kMembers, kDeciders, kCallers, false};

}  // namespace offhand::tasks
