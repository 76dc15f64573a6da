#pragma once

#include <vector>

#include "calls/pointer/grouping.h"
#include "calls/pointer/retrieval.h"

namespace offhand::pointer {

// What the text would mean if it called for one tool.
struct Proposal {
  Candidate candidate;
  float called = 0;  // The pointer's logit.
  Floats attention;  // The share of the evidence for the tool that each clause gives.
  std::vector<Filling> calls;
  float probability = 0;  // That the tool is meant. `choose_tools` sets it.
};

Floats attention_by_clause(const Track& tool, const Input& input);

// The indices of the proposals that are meant. Two tools are both meant only if they rest on
// different parts of the text.
std::vector<std::size_t> choose_tools(std::vector<Proposal>& proposals, const Input& input);

}  // namespace offhand::pointer
