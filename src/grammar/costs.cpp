#include "grammar/costs.h"

#include <algorithm>

namespace offhand::grammar {
namespace {

// A text that must be longer than this is not searched for until it is written.
constexpr std::uint32_t kLongText = 256;

}  // namespace

Costs::Costs(const Program& program, Terms& terms, const Alphabet& alphabet,
             ShortestTexts& shortest)
    : terms_(terms), shortest_(shortest), values_(program.values.size(), kUnbounded) {
  const auto pair_cost = [&](std::string_view open, std::string_view close) {
    const bool writable = alphabet.can_write(open) && alphabet.can_write(close);
    return writable && alphabet.allows(open[0]) ? 2 : kUnbounded;
  };
  quotes_ = pair_cost("\"", "\"");
  brackets_ = pair_cost("[", "]");
  braces_ = pair_cost("{", "}");
  for (const std::u32string& name : program.names) {
    const bool writable = std::ranges::all_of(name, [&](char32_t character) {
      return alphabet.allows(character) && !alphabet.spell(character).empty();
    });
    names_.push_back(writable ? plus(quotes_, name.size()) : kUnbounded);
  }
  // Members mostly come after their containers, so going backwards settles in a round or two.
  bool changed = true;
  for (int round = 0; changed && round <= kMaxDocumentDepth; ++round) {
    changed = false;
    for (std::size_t value = values_.size(); value-- > 0;) {
      const std::uint32_t cost = cheapest(program.values[value]);
      changed = changed || cost != values_[value];
      values_[value] = cost;
      required_.clear();  // It rests on the costs so far.
    }
  }
}

std::uint32_t Costs::cheapest(const Shapes& shapes) const {
  std::uint32_t cost =
      std::min(of_text(shapes.scalars[Shapes::keyword]), of_text(shapes.scalars[Shapes::number]));
  cost = std::min(cost, of_string(shapes.scalars[Shapes::string]));
  for (const ArrayShape& array : shapes.arrays) cost = std::min(cost, of(array));
  for (const ObjectShape& object : shapes.objects) cost = std::min(cost, of(object));
  return cost;
}

std::uint32_t Costs::of_text(Term term) const {
  const std::uint32_t least = terms_.min_length(term);
  return least > kLongText ? least : shortest_.find(term).length;
}

std::uint32_t Costs::of_string(Term term) const {
  return plus(quotes_, of_text(term));
}

std::uint32_t Costs::of(const Property& property) const {
  return plus(plus(names_[property.name], 2), of(property.value));
}

std::uint32_t Costs::of(const KeyClass& others) const {
  return plus(plus(of_string(others.keys), 2), of(others.value));
}

std::uint32_t Costs::of(const ArrayShape& array) const {
  if (array.min > array.max) return kUnbounded;
  const std::uint32_t listed = std::min(array.min, saturate(array.prefix.size()));
  std::uint32_t cost = plus(brackets_, std::max(array.min, 1U) - 1);
  for (std::uint32_t i = 0; i < listed; ++i) cost = plus(cost, of(array.prefix[i]));
  return plus(cost, times(array.min - listed, of(array.rest)));
}

std::uint32_t Costs::of(const ObjectShape& object) const {
  return plus(braces_, rest_of(object, 0, 0).cost);
}

const std::vector<Costs::Required>& Costs::required_of(const ObjectShape& object) const {
  std::vector<Required>& from = required_[&object];
  if (!from.empty()) return from;
  terms_.spend(object.properties.size() / 16);
  from.resize(object.properties.size() + 1);
  for (std::uint32_t i = object.properties.size(); i-- > 0;) {
    const auto [rest, count] = from[i] = from[i + 1];
    const Property& property = object.properties[i];
    if (property.required) from[i] = {{plus(rest.cost, of(property)), i}, count + 1};
  }
  return from;
}

Costs::Rest Costs::rest_of(const ObjectShape& object, std::uint32_t index,
                           std::uint32_t count) const {
  const auto size = static_cast<std::uint32_t>(object.properties.size());
  const Required& required = required_of(object)[std::min(index, size)];
  Rest rest = required.rest;
  count += required.count;
  const auto add = [&](std::uint32_t member, std::uint32_t cost, std::uint32_t members) {
    rest = {plus(rest.cost, times(cost, members)), std::min(rest.member, member)};
    count += members;
  };
  if (count >= object.min) return rest;

  // Only minProperties is left to satisfy: with the cheapest optional properties, then other keys.
  std::vector<bool> taken(size);
  while (count < object.min) {
    terms_.spend(size / 16);
    Rest best{kUnbounded, kUnbounded};
    for (std::uint32_t i = index; i < size; ++i) {
      const Property& property = object.properties[i];
      if (!property.required && !taken[i] && of(property) < best.cost) best = {of(property), i};
    }
    for (std::uint32_t i = 0; i < object.others.size(); ++i) {
      if (of(object.others[i]) < best.cost) best = {of(object.others[i]), size + i};
    }
    add(best.member, best.cost, best.member < size ? 1 : object.min - count);
    if (best.member < size) taken[best.member] = true;
  }
  return rest;
}

}  // namespace offhand::grammar
