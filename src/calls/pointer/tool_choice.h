#pragma once

#include <vector>

#include "calls/pointer/grouping.h"
#include "calls/pointer/retrieval.h"

namespace offhand::pointer {

// What the text would mean if it called for one tool.
struct Proposal {
  Candidate candidate;
  std::shared_ptr<const forms::Form> form;
  float checked = 0;  // The check's logit that the tool is meant.
  Floats attention;   // The share of the evidence for the tool that each clause gives.
  Findings found;
  std::vector<Filling> calls;
  float probability = 0;  // That the tool is meant. `choose_tools` sets it.
};

// That the tool is meant, whatever other tools are.
float own_logit(const Proposal& proposal, const Tuning& tuning);

Floats attention_by_clause(const Track& tool, const Input& input);

// The indices of the proposals that are meant. Two tools are both meant only if they rest on
// different parts of the text.
std::vector<std::size_t> choose_tools(std::vector<Proposal>& proposals, const Input& input,
                                      const Tuning& tuning);

// Lowers the tool's mentions of words that another one takes, in clauses that only the other
// rests on. Returns whether its calls had any.
bool yield_to(const Proposal& other, Proposal& proposal, const Input& input);

}  // namespace offhand::pointer
