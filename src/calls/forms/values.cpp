#include "calls/forms/values.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "text/unicode.h"

namespace offhand::forms {
namespace {

using english::Dimension;

// How far a converted amount may be rounded for an integer slot.
constexpr double kRounding = 0.025;
// Of a part of what the text says, in a field that wants the whole.
constexpr float kPartCertainty = 0.6F;

Json number_json(double value) {
  if (value == std::floor(value) && std::abs(value) <= 0x1p53)
    return static_cast<std::int64_t>(value);
  return value;
}

std::string iso_duration(double seconds) {
  if (!(seconds >= 0 && seconds < 1e9)) return "";
  const int whole = static_cast<int>(std::lround(seconds));
  const int parts[] = {whole / 3600, whole / 60 % 60, whole % 60};
  std::string text(kDurationLayout);
  // The format allows no gap between the parts that it has.
  const int last = parts[2] != 0 || whole == 0 ? 2 : parts[1] != 0 ? 1 : 0;
  for (int i = whole >= 3600 ? 0 : whole >= 60 ? 1 : 2; i <= last; ++i) {
    text += std::to_string(parts[i]) + "HMS"[i];
  }
  return text;
}

// Adds a valid value. Of two with one span, the likelier stays.
void offer(std::vector<Value>& values, const Slot& slot, Value value) {
  if (!slot.validator->accepts(value.json, slot.place)) return;
  if (values.empty() || values.back().begin != value.begin || values.back().end != value.end) {
    values.push_back(std::move(value));
  } else if (value.certainty > values.back().certainty) {
    values.back() = std::move(value);
  }
}

void offer_number(std::vector<Value>& values, const Slot& slot, const english::Number& number) {
  const Dimension from = number.unit.dimension;
  const Dimension to = slot.unit.dimension;
  double amount = number.value;
  float certainty = number.certainty;
  if (number.ends_range && !slot.takes_range_end) certainty *= kPartCertainty;
  if (number.is_term && !slot.takes_term && to != Dimension::none) certainty *= kPartCertainty;
  if (from != Dimension::none && to != Dimension::none) {
    if (from == to || (from == Dimension::months && to == Dimension::time)) {
      amount = english::convert_amount(amount, number.unit, slot.unit);
      if (from != to) certainty *= 0.8F;
    } else if (to != Dimension::ratio && !(to == Dimension::money && from == Dimension::mass)) {
      // A rate can be of anything, and pounds can be money.
      certainty *= 0.4F;
    }
  }
  if (const double whole = std::round(amount); slot.kind == SlotKind::integer && amount != whole) {
    if (amount == number.value || std::abs(whole - amount) > kRounding * std::abs(amount)) return;
    amount = whole;
    certainty *= 0.9F;
  }
  const bool is_duration = slot.layout == kDurationLayout;
  if (is_duration && from != Dimension::time && from != Dimension::months) return;
  offer(values, slot,
        {number.begin, number.end, is_duration ? Json(iso_duration(amount)) : number_json(amount),
         certainty});
}

void offer_moment(std::vector<Value>& values, const Slot& slot, const english::When& when,
                  std::string_view text) {
  Value value{when.begin, when.end, {}, when.certainty};
  if (slot.kind == SlotKind::integer) {
    if (!when.has_time || when.has_day) return;
    value.json = slot.layout == "h" ? when.moment.second / 3600 : when.moment.second / 60 % 60;
    return offer(values, slot, std::move(value));
  }
  if ((slot.kind == SlotKind::date && !when.has_day) ||
      (slot.kind == SlotKind::time && !when.has_time)) {
    return;
  }
  if (slot.kind == SlotKind::date_time) value.certainty = when.whole_certainty;
  if (slot.layout.find_first_of("ZU") != slot.layout.npos) value.certainty *= when.zone_certainty;
  std::string written = write_moment(when.moment, slot.layout);
  // "03/04/2026" is most likely meant in the order that the slot writes.
  if (when.order_is_guessed && written == text.substr(when.begin, when.end - when.begin)) {
    value.certainty = std::min(value.certainty * 2.5F, 0.75F);
  }
  value.json = std::move(written);
  offer(values, slot, std::move(value));
}

}  // namespace

Task<Readings> Readings::of(std::string_view text, const Conventions& conventions) {
  const english::Words words(text);
  Readings readings;
  readings.text = text;
  readings.numbers = co_await english::read_numbers(words, conventions.decimal_mark);
  readings.dates = co_await english::read_dates(words, readings.numbers, conventions.now,
                                                conventions.date_order);
  co_return readings;
}

std::vector<Value> candidates(const Slot& slot, const Readings& readings) {
  std::vector<Value> values;
  if (slot.kind == SlotKind::text || slot.kind == SlotKind::options) return values;
  if (slot.kind != SlotKind::number && !slot.layout.empty()) {
    for (const english::When& when : readings.dates)
      offer_moment(values, slot, when, readings.text);
  }
  if ((slot.kind == SlotKind::integer || slot.kind == SlotKind::number) && values.empty()) {
    for (const english::Number& number : readings.numbers) offer_number(values, slot, number);
  }
  return values;
}

std::optional<Value> text_value(const Slot& slot, std::string_view text, std::size_t begin,
                                std::size_t end) {
  const auto splits = [&](std::size_t at) {
    return at < text.size() && text::is_continuation_byte(text[at]);
  };
  if (begin >= end || end > text.size() || splits(begin) || splits(end)) return std::nullopt;
  const std::string_view span = text.substr(begin, end - begin);
  // A code such as "02139" would lose its zero.
  const bool is_padded = span.size() > 1 && span[0] == '0' && span[1] != '.';
  const bool ends_in_figure = span.back() >= '0' && span.back() <= '9';
  std::vector<Value> values;
  if (ends_in_figure && !is_padded &&
      slot.validator->is_open(slot.place, grammar::Shapes::number)) {
    for (const english::Number& number : english::read_numbers(english::Words(span)).finish()) {
      if (number.begin != 0 || number.end != span.size() ||
          number.unit.dimension != Dimension::none)
        continue;
      offer(values, slot, {begin, end, number_json(number.value), number.certainty});
    }
  }
  if (values.empty()) offer(values, slot, {begin, end, std::string(span)});
  if (values.empty()) return std::nullopt;
  return std::move(values.front());
}

}  // namespace offhand::forms
