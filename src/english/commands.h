#pragma once

#include <optional>
#include <vector>

#include "english/words.h"

// The words that turn a spoken command round, or add nothing to it.
namespace offhand::english {

// The clauses that say not to do something, by starting with "don't" or the like.
// The models notice most of them, and a call that was forbidden is too costly to leave to that.
std::vector<Range> prohibitions(const Words& words, const std::vector<Range>& clauses);

// "Never mind" and its kin, with nothing else.
bool is_dismissal(const Words& words);

// "Hmm", "I don't know" and their kin, with nothing else.
bool is_hesitation(const Words& words);

// "Yes", "no, thanks" and their kin, with nothing else.
std::optional<bool> yes_or_no(const Words& words);

// A word such as "the", "um" or "please", which a short answer may have beside its value.
bool is_padding(const Words& words, std::size_t word);

// A word that switches something on, or off. "On" is left out, being more often a preposition.
bool switches(const Words& words, std::size_t word, bool on);

}  // namespace offhand::english
