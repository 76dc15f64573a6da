#pragma once

// How a document's headers and keys compare with the names of a form's fields.

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "calls/forms/form.h"

namespace offhand::pointer {

enum class Likeness : std::uint8_t { none, shares_word, same };

// Of a label and the slot's own key or description, whatever their case, plurals and usual
// abbreviations. What the label has in brackets does not count.
Likeness likeness_of(std::string_view label, const forms::Slot& slot);

// Whether the label has every word of the key of the slot's array.
bool names_array(std::string_view label, const forms::Slot& slot);

class FieldNames {
 public:
  explicit FieldNames(const forms::Form& form);

  // Whether the label is short, and shares a word with some field's key.
  [[nodiscard]] bool has_like(std::string_view label) const;

 private:
  std::set<std::string> stems_;
};

}  // namespace offhand::pointer
