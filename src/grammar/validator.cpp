#include "grammar/validator.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "grammar/numbers.h"
#include "text/unicode.h"

namespace offhand::grammar {
namespace {

void add_to(Place& place, Demand demand) {
  if (std::find(place.begin(), place.end(), demand) == place.end()) place.push_back(demand);
}

// Without an exponent where a grammar would write it so, since only then can it be constrained.
std::u32string spelling(const Json& number) {
  try {
    return number_spelling(number);
  } catch (const Refusal&) {
    return text::decode_utf8(number.dump());
  }
}

bool has_repeats(const Json::array_t& items) {
  std::vector<std::u32string> written;
  for (const Json& item : items) {
    written.push_back(item.is_number() ? spelling(item) : text::decode_utf8(json_text(item)));
  }
  std::sort(written.begin(), written.end());
  return std::adjacent_find(written.begin(), written.end()) != written.end();
}

}  // namespace

Validator::Validator(Grammar grammar) : program_(std::move(grammar)), terms_(program_->terms) {}

std::string Validator::key_of(const Property& property) const {
  std::string key;
  for (const char32_t code : program_->names[property.name]) text::append_utf8(key, code);
  return key;
}

const Property* Validator::property(const ObjectShape& shape, std::string_view key) {
  auto known = properties_.find(&shape);
  if (known == properties_.end()) {
    decltype(known->second) by_key;
    for (const Property& each : shape.properties) by_key.emplace(key_of(each), &each);
    known = properties_.emplace(&shape, std::move(by_key)).first;
  }
  const auto found = known->second.find(key);
  return found == known->second.end() ? nullptr : found->second;
}

Place Validator::member(const ObjectShape& shape, std::string_view key) {
  if (const Property* named = property(shape, key)) return {named->value};
  const std::u32string name = text::decode_utf8(key);
  for (const KeyClass& others : shape.others) {
    if (matches(others.keys, name)) return {others.value};
  }
  return {};
}

Place Validator::member(const Place& object, std::string_view key) {
  Place declared, allowed;
  for (const Demand demand : object) {
    for (const ObjectShape& shape : shapes(demand).objects) {
      const Property* named = property(shape, key);
      if (named != nullptr && named->declared) add_to(declared, named->value);
      for (const Demand value : member(shape, key)) add_to(allowed, value);
    }
  }
  // In a union, the alternatives that do not declare a key often let it be anything.
  return declared.empty() ? allowed : declared;
}

Place Validator::items(const Place& array) const {
  Place place;
  for (const Demand demand : array) {
    for (const ArrayShape& shape : shapes(demand).arrays) {
      for (const Demand item : shape.prefix) add_to(place, item);
      if (shape.prefix.empty()) add_to(place, shape.rest);
    }
  }
  return place;
}

bool Validator::is_open(const Place& place, Shapes::Scalar type) const {
  for (const Demand demand : place) {
    const Term term = shapes(demand).scalars[type];
    if (term != kNothing && !terms_.listed(term)) return true;
  }
  return false;
}

bool Validator::accepts(const Json& value, const Place& place) {
  for (const Demand demand : place) {
    if (fits(value, demand)) return true;
  }
  return false;
}

bool Validator::accepts_text(std::string_view text) {
  return matches(program_->text, text::decode_utf8(text));
}

bool Validator::matches(Term term, std::u32string_view text) {
  // The automata may have grown to their limit on earlier values, so a fresh copy gets a try.
  for (int tries = 0; tries < 2; ++tries) {
    try {
      terms_.allow_work(kCompileWork + 8 * text.size());
      return terms_.matches(term, text);
    } catch (const Refusal&) {
      terms_ = Terms(program_->terms);
    }
  }
  return false;
}

bool Validator::fits(const Json& value, Demand demand) {
  const Shapes& allowed = shapes(demand);
  if (value.is_array()) {
    for (const ArrayShape& shape : allowed.arrays) {
      if (fits(value.get_ref<const Json::array_t&>(), shape)) return true;
    }
  } else if (value.is_object()) {
    for (const ObjectShape& shape : allowed.objects) {
      if (fits(value.get_ref<const Json::object_t&>(), shape)) return true;
    }
  } else if (value.is_string()) {
    return matches(allowed.scalars[Shapes::string],
                   text::decode_utf8(value.get_ref<const std::string&>()));
  } else if (value.is_number()) {
    return std::isfinite(value.get<double>()) &&
           matches(allowed.scalars[Shapes::number], spelling(value));
  } else {
    return matches(allowed.scalars[Shapes::keyword], text::decode_utf8(json_text(value)));
  }
  return false;
}

bool Validator::fits(const Json::array_t& items, const ArrayShape& shape) {
  if (items.size() < shape.min || items.size() > shape.max) return false;
  for (std::uint32_t i = 0; i < items.size(); ++i) {
    if (!fits(items[i], shape.item(i))) return false;
  }
  return shape.unique == kAnyValue || !has_repeats(items);
}

bool Validator::fits(const Json::object_t& members, const ObjectShape& shape) {
  if (members.size() < shape.min || members.size() > shape.max) return false;
  auto lacking = std::ranges::count(shape.properties, true, &Property::required);
  for (const auto& [key, value] : members) {
    const Property* named = property(shape, key);
    lacking -= named != nullptr && named->required ? 1 : 0;
  }
  if (lacking > 0) return false;
  // Scalars go first: they tell alternatives apart without a walk through what is nested.
  for (const bool nested : {false, true}) {
    for (const auto& [key, value] : members) {
      if (value.is_structured() == nested && !accepts(value, member(shape, key))) return false;
    }
  }
  return true;
}

}  // namespace offhand::grammar
