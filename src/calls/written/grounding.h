#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "calls/forms/record.h"
#include "calls/written/quotations.h"
#include "calls/written/written.h"

namespace offhand::written {

// What is left of a model's value when all that the input does not say is taken out.
struct Grounded {
  Json value;  // Null if nothing is.
  std::vector<forms::Source> sources;
  float certainty = 1;  // That the words mean what they were read as: below 1 for 03/04/2026.
};

// Checks the values of one reply against its input. A listed option is the model's to choose. Any
// other string must be the input's words, and a number, date or time one that the input states.
class Grounding {
 public:
  Grounding(std::string_view text, const Conventions& conventions);

  Grounded ground(const Written& written, const forms::Form& form);

 private:
  struct Spot {
    grammar::Place place;
    std::string pointer;
    std::string path;  // As a slot has it.
  };

  std::optional<Json> keep(const Written& written, const Spot& spot);
  std::optional<Json> keep_object(const Written& object, const Spot& spot);
  std::optional<Json> keep_array(const Written& array, const Spot& spot);
  std::optional<Json> keep_scalar(const Written& scalar, const Spot& spot);
  [[nodiscard]] std::vector<forms::Value> mentions(const Json& value, const Spot& spot) const;
  [[nodiscard]] bool is_tuple(const grammar::Place& place) const;

  forms::Readings readings_;
  Quotations quotations_;
  std::vector<std::size_t> taken_;  // Where the values so far start.
  const forms::Form* form_ = nullptr;
  Grounded grounded_;
};

}  // namespace offhand::written
