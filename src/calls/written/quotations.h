#pragma once

#include <string_view>
#include <vector>

#include "calls/forms/values.h"
#include "text/character.h"

namespace offhand::written {

// Finds a model's strings in its input, whatever it did to their case and spacing.
class Quotations {
 public:
  explicit Quotations(std::string_view text);

  // Each place where the text has these whole words, with the text's own spelling. Those that are
  // spelled as given come first.
  [[nodiscard]] std::vector<forms::Value> find(std::string_view words) const;

 private:
  [[nodiscard]] bool splits_word(std::size_t at) const;

  std::string_view text_;
  text::Characters folded_;
};

}  // namespace offhand::written
