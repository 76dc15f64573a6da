#pragma once

#include "calls/pointer/mentions.h"

namespace offhand::pointer {

// Lowers each mention's score by how much other slots need its words. A slot needs them less if it
// has other good values for all its `calls`. This is belief propagation over a matching of slots to
// words.
Task<> settle_claims(const forms::Form& form, std::vector<SlotMentions>& found, std::size_t calls);

}  // namespace offhand::pointer
