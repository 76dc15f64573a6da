#pragma once

#include <vector>

#include "calls/forms/values.h"
#include "calls/pointer/pointer.h"
#include "english/clauses.h"

namespace offhand::pointer {

// A request's text, with all that is read from it once.
struct Input {
  Input(std::string_view text, const Moment& now)
      : words(text, Words::Split::spans),
        clauses(english::split_clauses(words)),
        readings(text, now) {}

  Words words;
  std::vector<Range> clauses;
  forms::Readings readings;
};

// A required value is taken on less evidence than the 0 of "the text does not say".
inline constexpr float kRequiredBar = -1;

// A place where the text may give a slot's value.
struct Mention {
  Range words;
  forms::Value value;
  float score = 0;   // Log-odds against the text not saying.
  float rivals = 0;  // The log of the summed odds of other spans here, or of other options.
  bool is_shared = false;
  float alone = 0;  // Its score before other slots' claims on the same words.
};

struct SlotMentions {
  std::size_t slot = 0;
  std::vector<Mention> best_first;  // None overlaps another.
};

// The valid values for each slot that is asked for. Two slots share words only if both need them.
std::vector<SlotMentions> find_mentions(const Subject& subject, const Evidence& evidence,
                                        const Input& input);

}  // namespace offhand::pointer
