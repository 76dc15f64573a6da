#pragma once

#include "model/model.h"

// Raw figures for parity tests and `npm run accuracy`. Call them while no job runs.
namespace offhand::wasm {

// The logits that follow `tokens`.
arch::Floats next_logits(model::Model& model, const arch::Tokens& tokens, bool exact_cache);

// For a model with probes: {logits, confidence?, retrieval?} after `tokens`, of which some are
// pinned.
Json read_probes(model::Model& model, const arch::Tokens& tokens, std::size_t pinned);

// What a reader makes of {text, questions: [{tokens, leaves}], adapted?}, all as token ids:
// {scores, states, reused_tokens}, with one score and one state for each leaf.
Json read_tree(const model::Model& model, const Json& tree);

// What a reader's pointer adapter makes of a request's first tool, or of its first pending call:
// {pointer, check}. The first has the verdict's logits, and seven figures for each track. The
// second has the check's logit for each call that they give.
Json read_pointer(model::Model& model, const contract::CallRequest& request);

// For each item of the schema, its evidence, and for each field the check of its likeliest value.
Json read_extractor(model::Model& model, const contract::ExtractRequest& request);

struct Surprisal {
  std::size_t tokens = 0;
  double mean = 0;  // In nats.
};

// Of each token after the first. A text longer than the context starts afresh when that is full.
Surprisal measure_surprisal(model::Model& model, std::string_view text, bool exact_cache);

}  // namespace offhand::wasm
