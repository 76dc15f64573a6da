#pragma once

// What rules add to the model's choice of a record's values.

#include "calls/pointer/mentions.h"

namespace offhand::pointer {

struct Proposed {
  forms::Value value;
  float bonus = 0;       // In log-odds, on top of the model's score.
  float least = kNever;  // The score that it has even if the model passes it over.
  // The model has seen no long value, so a part of at least this many words stands for all of it.
  std::size_t telling_part = SIZE_MAX;
};

// For a slot of text: the stretches that have its format or pattern, and long passages.
std::vector<Proposed> proposals_for(const forms::Slot& slot, const Input& input);

// A text's only date is likely to be the one that a record requires.
void favour_only_date(std::vector<Mention>& mentions, const forms::Slot& slot, const Input& input);

// Raises each value that stands right after its slot's own name, as in "Subtotal: $40".
void favour_keyed(std::vector<Mention>& mentions, const forms::Slot& slot, const Input& input,
                  float bonus);

// `evidence` is each word's for one of the slot's options. An unticked box gives it none, and a
// ticked one more. A box whose label names a boolean says which it is. `named` is where the text
// names the option.
void apply_boxes(Floats& evidence, const forms::Slot& slot, const Json& option,
                 std::span<const Range> named, const Input& input);

// Where a reply gives a value of its own, those of the history that it quotes lose to it.
void prefer_reply(std::vector<Mention>& mentions, const Input& input);

}  // namespace offhand::pointer
