#pragma once

#include "calls/pointer/mentions.h"

namespace offhand::pointer {

struct Doubt {
  std::size_t slot;  // One of the findings'.
  const Mention* mention;
};

// The log-odds that each is its slot's value. scripts/train/documents/training.py words them alike.
Task<Floats> verdicts_on(std::span<const Doubt> doubts, const Findings& found,
                         const Pointer::Plan& plan, const model::Adapted& extractor, Work& work);

// Where a boolean, an option or two rival values are in doubt, those verdicts move their scores.
Task<> check_values(Findings& found, const Pointer::Plan& plan, const model::Adapted& extractor,
                    Work& work);

}  // namespace offhand::pointer
