// The encoders that the presets are made of, with our adapters.
#include "calls/pointer/pointing_caller.h"
#include "decide/blended_decider.h"
#include "model/family.h"

namespace offhand::tasks {
namespace {

constexpr Family::Member kMembers[] = {{"bert", &arch::kBert}, {"t5", &arch::kT5}};
constexpr const Method<Decider>* kDeciders[] = {&kBlendedDecisions};
constexpr const Method<Caller>* kCallers[] = {&kPointedCalls};

}  // namespace

const Family kCoreFamily = {kMembers, kDeciders, kCallers, true};

}  // namespace offhand::tasks
