#include "english/signs.h"

#include <algorithm>

namespace offhand::english {
namespace {

constexpr const char* kCurrencySigns = "$|€|£|¥|₹|₩|₽|₺|₪|₦|₱|฿";
constexpr const char* kCurrencyCodes =
    "usd|eur|gbp|chf|inr|rs|jpy|cny|rmb|cad|aud|nzd|sgd|hkd|sek|nok|dkk|kr|pln|czk|huf|zar|brl|mxn|"
    "aed|krw";
// What is as likely to be below zero as above.
constexpr const char* kSignedKeys =
    "balance|income|loss|losses|profit|net|earnings|ebitda|variance|adjustment|adjustments|"
    "discount|refund|credit|deficit|flow|change|growth";
constexpr const char* kAccountWords =
    "$|€|£|amount|subtotal|revenue|expenses|cost|costs|tax|assets|cash|balance|income|profit";
constexpr std::size_t kLongestKey = 8;

// "75.10" or "52,300", but neither "3" nor "2.1".
bool has_cents_or_thousands(const Words& words, Range figures) {
  for (std::size_t at = figures.begin + 1; at + 1 < figures.end; ++at) {
    if (!words.links(at, ".|,|'")) continue;
    if (words.digits(at + 1, words.is(at, ".") ? 2 : 3, 3) >= 0) return true;
  }
  return false;
}

bool could_be_year(const Words& words, Range figures) {
  const int value = figures.size() == 1 ? words.digits(figures.begin, 4, 4) : -1;
  return value >= 1500 && value <= 2100;
}

}  // namespace

std::size_t currency_before(const Words& words, std::size_t at) {
  if (words.starts_line(at)) return at;
  if (words.is(at - 1, kCurrencySigns)) {
    return words.joined(at - 1) && words.is(at - 2, "us|a|au|c|ca|nz|s|hk|r") ? at - 2 : at - 1;
  }
  if (words.is(at - 1, ".") && words.is(at - 2, "rs|kr")) return at - 2;
  return words.is(at - 1, kCurrencyCodes) ? at - 1 : at;
}

bool is_currency_after(const Words& words, std::size_t at) {
  if (words.starts_line(at) || (words.joined(at + 1) && words.is_digits(at + 1))) return false;
  return words.is(at, kCurrencySigns) || words.is(at, kCurrencyCodes) ||
         words.is(at, "dollars|euro|euros|francs|rupees");
}

bool is_rupee(const Words& words, std::size_t at) {
  return words.is(at, "₹|rs|inr|rupee|rupees");
}

SignReader::SignReader(const Words& words)
    : words_(words),
      is_account_(words.has(kAccountWords)),
      is_bill_(words.has("invoice|bill|due|owe|owed|payable")) {
  for (std::size_t first = 0, next = 1; first < words.size(); first = next++) {
    while (!words.starts_line(next)) ++next;
    in_formula_.resize(next, words.has("=|^|²", first, next));
  }
}

Minus SignReader::minus_before(Range figures) const {
  const std::size_t first = currency_before(words_, figures.begin);
  const std::size_t at = first - 1;
  if (words_.is(at, "minus|negative")) {
    return words_.is_digits(at - 1) ? Minus{at, 0.6F, true} : Minus{at, 1};
  }
  if (!words_.is(at, "-") || words_.starts_line(first)) return {};
  const bool follows_currency = currency_before(words_, at) != at && !words_.is_digits(at - 2);
  if (words_.joined(first)) {
    // "CHF-75" may be a code.
    const bool is_sign = !words_.joined(at) || words_[at - 1] == "|" ||
                         words_.is(at - 1, "(|[|{|,|=|:|;|/|*|^|\"|'|<|>|$|€|£|~") ||
                         (follows_currency && (!words_.is_letters(at - 1) || figures.size() > 1));
    if (is_sign) return {at, 1};
  } else if (!words_.starts_line(at) && !words_.is_digits(at - 1)) {
    // With a space after it, it is a bullet or a dash unless nothing else could be meant.
    if (words_.text_of(at) == "−" && !in_formula_[at]) return {at, 0.9F};
    const bool is_amount = first != figures.begin || has_cents_or_thousands(words_, figures);
    if (is_amount && words_.is(at - 1, ":")) return {at, 0.7F};
  }
  const bool may_subtract = in_formula_[at] && first == figures.begin && !words_.starts_line(at);
  return may_subtract ? Minus{at, 0.6F, true} : Minus{};
}

float SignReader::chance_of_debit(Range figures, std::size_t after) const {
  const std::size_t first = currency_before(words_, figures.begin);
  const bool has_suffix = is_currency_after(words_, figures.end);
  const Amount amount{figures,
                      {first, has_suffix ? figures.end + 1 : after},
                      first != figures.begin || has_suffix,
                      has_cents_or_thousands(words_, figures)};
  return std::max({in_brackets(amount), with_trailing_minus(amount), on_side_of_ledger(amount)});
}

bool SignReader::starts_cell(std::size_t at) const {
  const std::string_view gap = words_.gap_before(at);
  return words_.starts_line(at) || gap == "\t" || gap.starts_with("  ") || gap.ends_with('\t') ||
         words_[at - 1] == "|" || words_[at] == "|" ||
         (words_.joined(at) && (words_.is(at - 1, ",|;|>|\"") || words_.is(at, "<|\"")));
}

// Nothing of the same value comes at `at`.
bool SignReader::ends_value(std::size_t at) const {
  return starts_cell(at) || words_.is(at, ",|;|*") ||
         (words_.is(at, ".") && !words_.joined(at + 1));
}

bool SignReader::follows_signed_key(std::size_t at) const {
  for (std::size_t seen = 0; seen < kLongestKey && !words_.starts_line(at); ++seen) {
    if (words_.is(--at, kSignedKeys)) return true;
    if (words_.is(at, ".") && !words_.joined(at + 1)) break;  // The end of a sentence.
  }
  return false;
}

// Brackets are a sign only around a whole value. Around an aside they are not.
float SignReader::in_brackets(Amount amount) const {
  const std::size_t close = amount.whole.end;
  if (!words_.is(amount.whole.begin - 1, "(") || !words_.is(close, ")")) return 0;
  const std::size_t open = amount.whole.begin - 1;
  const std::size_t first = currency_before(words_, open);
  if (first != open && !words_.is_digits(first - 1) && !words_.is_letters(first)) return 0.95F;
  amount.is_money = amount.is_money || first != open || is_currency_after(words_, close + 1);
  if (!amount.is_money && could_be_year(words_, amount.figures)) return 0;

  const std::size_t next = is_currency_after(words_, close + 1) ? close + 2 : close + 1;
  const bool is_signed = follows_signed_key(first);
  const bool is_amount = amount.is_money || amount.is_formatted;
  if (words_.is(close - 1, "%") && !is_signed) return 0;
  if (is_amount && words_.is(first - 1, "was|is|were|of") && (is_signed || amount.is_money)) {
    return 0.85F;
  }
  const bool has_next_column = words_.is(next, "(|$") || words_.is_digits(next);
  if (!ends_value(next) && !(is_amount && has_next_column)) return 0;
  const bool follows_key = words_.is(first - 1, ":|=") && !words_.starts_line(first);
  if (!follows_key && !starts_cell(first)) {
    // "Net loss (52,300)" is likelier a row of a statement than an aside.
    return is_amount && is_signed && (words_.starts_line(next) || has_next_column) ? 0.7F : 0;
  }
  if (!is_amount) {
    if (is_signed) return 0.75F;
    return is_account_ && words_.digits(amount.figures.begin, 3, 9) >= 0 ? 0.6F : 0;
  }
  if (is_signed || (amount.is_money && follows_key)) return 0.95F;
  if (words_.starts_line(first)) return amount.is_money || is_account_ ? 0.75F : 0.6F;
  return amount.is_money || is_account_ ? 0.85F : 0.6F;
}

float SignReader::with_trailing_minus(const Amount& amount) const {
  const std::size_t at = words_.is(amount.figures.end, "-") ? amount.figures.end : amount.whole.end;
  if (!words_.is(at, "-") || !words_.joined(at) || words_.text_of(at) == "—") return 0;
  const bool is_last = ends_value(at + 1) || is_currency_after(words_, at + 1);
  if (!amount.is_money && !amount.is_formatted) {
    // "2019-" is open-ended, and "2-, 3- or 4-bed" is cut short.
    const bool is_value = words_.is(amount.whole.begin - 1, ":") || starts_cell(amount.whole.begin);
    const bool is_alone = is_value && starts_cell(at + 1);
    return is_alone && is_account_ && !could_be_year(words_, amount.figures) ? 0.7F : 0;
  }
  if (is_last) return amount.is_formatted ? 0.95F : 0.6F;  // "$20-" may be "and up".
  if (words_.joined(at + 1) || words_.is(at + 1, "to|and|or")) return 0;
  // Before another amount, it may be the dash of a range.
  return words_.is_letters(at + 1) ? 0.6F : 0.5F;
}

// Which side is negative depends on whose account it is, so neither is certain.
float SignReader::on_side_of_ledger(const Amount& amount) const {
  const std::size_t at = amount.whole.end;
  const int side = words_.starts_line(at) ? -1 : words_.index(at, "dr cr");
  if (side < 0 || (!amount.is_money && !amount.is_formatted)) return 0;
  const std::size_t next = words_.is(at + 1, ".") ? at + 2 : at + 1;
  if (words_.text_of(at) == "Dr" && words_.is_capital(next) && !starts_cell(next)) return 0;
  return (side == 0) != is_bill_ ? 0.75F : 0.25F;
}

}  // namespace offhand::english
