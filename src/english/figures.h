#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "base/conventions.h"
#include "english/words.h"

// Digits with the marks between them: "1,250.50", "1.250,50", "4,37,250" or "3,5,8".
namespace offhand::english {

// The words from `first` up to `next`, as a number.
struct Reading {
  std::size_t first, next;
  double value;
  float certainty = 1;
  double scale = 1;  // Of a word such as "million", which `value` includes.
};

class FigureReader {
 public:
  // `usual` decides what the text's own numbers leave open.
  FigureReader(const Words& words, DecimalMark usual);

  // The digits at word `first`, and all that marks link to them.
  [[nodiscard]] Range run_at(std::size_t first) const;
  // A run as one number, as a list, or both. One that `is_amount` is no list if it can be a number.
  [[nodiscard]] std::vector<Reading> read(Range run, bool is_amount) const;
  // "1 250", if such a number starts with this run.
  [[nodiscard]] std::optional<Reading> spaced(Range run) const;

 private:
  [[nodiscard]] std::optional<double> value_of(Range run, DecimalMark mark) const;
  [[nodiscard]] bool is_money(Range run) const;
  [[nodiscard]] bool is_measured(Range run) const;
  [[nodiscard]] bool is_in_list(Range run) const;
  [[nodiscard]] bool has_padded_group(Range run) const;
  [[nodiscard]] std::vector<Reading> items(Range run, float certainty) const;
  [[nodiscard]] std::vector<Reading> read_either(Range run, double point, double comma) const;
  [[nodiscard]] float certainty_of_items(Range run) const;
  void weigh_evidence();

  const Words& words_;
  const bool has_rupees_;
  DecimalMark mark_;
  float mark_certainty_ = 1;
  bool is_mark_shown_ = false;  // By a number that can be read no other way.
};

}  // namespace offhand::english
