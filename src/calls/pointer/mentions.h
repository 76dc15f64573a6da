#pragma once

#include <vector>

#include "calls/pointer/pointer.h"
#include "calls/pointer/tuning.h"

namespace offhand::pointer {

// A required value is taken on less evidence than the 0 of "the text does not say".
inline constexpr float kRequiredBar = -1;

// A place where the text may give a slot's value.
struct Mention {
  enum class Kind : std::uint8_t {
    value,
    unfit,  // The words cannot fill the slot. Its value is null.
    every,  // Its value is the array of the options that are not excepted.
  };

  Range words;
  forms::Value value;
  float score = 0;   // Log-odds against the text not saying.
  float rivals = 0;  // The log of the summed odds of other spans here, or of other options.
  bool is_shared = false;
  float alone = 0;  // Its score before other slots' claims on the same words.
  Kind kind = Kind::value;
};

struct SlotMentions {
  std::size_t slot = 0;
  std::vector<Mention> best_first;  // None overlaps another.
};

// All that the pointer found in one text for one form.
struct Findings {
  const forms::Form& form;
  const Input& input;
  const Tuning& tuning;
  Verdict verdict;
  std::vector<SlotMentions> slots{};
  Floats boundaries{};  // For each word, the logit that a new call or item starts there.

  [[nodiscard]] const forms::Slot& slot(std::size_t i) const { return form.slots[slots[i].slot]; }
};

// Where the option's own words stand, in order.
std::vector<Range> places_naming(const forms::SlotOption& option, const Words& words);

// The valid values for each slot that is shown. Two slots share words only if both need them.
Task<Findings> find_mentions(const Subject& subject, const Evidence& evidence, const Input& input,
                             const Tuning& tuning);

}  // namespace offhand::pointer
