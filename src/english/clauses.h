#pragma once

#include <cstddef>
#include <vector>

#include "english/words.h"

// How a text's sentences, clauses and lists are joined.
namespace offhand::english {

bool ends_sentence(const Words& words, std::size_t word);

// "And", "then" or the like, after which another request may start.
bool is_conjunction(const Words& words, std::size_t word);

// The stretches between sentence ends and conjunctions, each of which may be its own request.
std::vector<Range> split_clauses(const Words& words);

// Nothing parts them but a comma or a conjunction, and perhaps a unit.
bool are_in_series(Range first, Range second, const Words& words);

// How many of the word before and the word after are the same for both.
float echoes(Range first, Range second, const Words& words);

// "Both" or "each" stands there, which applies one list to every item of another.
bool distributes(const Words& words, Range between);

}  // namespace offhand::english
