#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/conventions.h"
#include "base/json.h"
#include "calls/forms/form.h"
#include "english/dates.h"
#include "english/numbers.h"

namespace offhand::forms {

// What a span of the input means in one slot.
struct Value {
  std::size_t begin = 0, end = 0;  // In bytes.
  Json json;
  float certainty = 1;  // That the span means this, if it is the right span.
};

// The numbers, dates and times of one input. It is made once a request.
struct Readings {
  static Task<Readings> of(std::string_view text, const Conventions& conventions);

  std::string text;
  std::vector<english::Number> numbers;
  std::vector<english::When> dates;
};

// The readings that are valid in the slot, ordered by span. A span comes once, with its likeliest
// valid meaning, but spans may overlap. Text and options slots have none.
std::vector<Value> candidates(const Slot& slot, const Readings& readings);

// The exact copy of a span, if it is valid in the slot. Where the slot also takes numbers, a span
// that is a number gives that number.
std::optional<Value> text_value(const Slot& slot, std::string_view text, std::size_t begin,
                                std::size_t end);

}  // namespace offhand::forms
