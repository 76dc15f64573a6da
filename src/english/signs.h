#pragma once

#include <cstddef>
#include <vector>

#include "english/words.h"

// What stands around a number's figures: a currency, and the ways of writing that it is negative.
namespace offhand::english {

// The first word of the currency before word `at`, as in "$", "US$", "CHF" or "Rs.", or else `at`.
std::size_t currency_before(const Words& words, std::size_t at);
// A currency that follows an amount.
bool is_currency_after(const Words& words, std::size_t at);
bool is_rupee(const Words& words, std::size_t at);

// A minus before the figures or their currency.
struct Minus {
  std::size_t at = 0;
  float certainty = 0;     // Zero if there is none.
  bool is_binary = false;  // It may subtract, so the number is also read without it.
};

class SignReader {
 public:
  explicit SignReader(const Words& words);

  [[nodiscard]] Minus minus_before(Range figures) const;
  // The chance that the number is negative as accounts write it: "(75.10)", "75.10-" or "75.10 DR".
  // Its unit ends at `after`.
  [[nodiscard]] float chance_of_debit(Range figures, std::size_t after) const;

 private:
  struct Amount {
    Range figures;
    Range whole;  // With its currency and its unit.
    bool is_money, is_formatted;
  };

  [[nodiscard]] bool starts_cell(std::size_t at) const;
  [[nodiscard]] bool ends_value(std::size_t at) const;
  [[nodiscard]] bool follows_signed_key(std::size_t at) const;
  [[nodiscard]] float in_brackets(Amount amount) const;
  [[nodiscard]] float with_trailing_minus(const Amount& amount) const;
  [[nodiscard]] float on_side_of_ledger(const Amount& amount) const;

  const Words& words_;
  const bool is_account_;         // The text speaks of money.
  const bool is_bill_;            // So a credit lessens its amounts, where it adds to a bank's.
  std::vector<bool> in_formula_;  // For each word: its line has one.
};

}  // namespace offhand::english
