// Union, intersection and difference of shapes.
#include <algorithm>
#include <utility>

#include "grammar/numbers.h"
#include "grammar/solver.h"

namespace offhand::grammar {
namespace {

std::size_t size_of(const ArrayShape& array) {
  return 8 + array.prefix.size();
}

std::size_t size_of(const ObjectShape& object) {
  return 8 + object.properties.size() + object.others.size();
}

// Finds an object's properties by name.
class PropertyIndex {
 public:
  explicit PropertyIndex(const ObjectShape& object) {
    sorted_.reserve(object.properties.size());
    for (const Property& property : object.properties) sorted_.push_back(&property);
    std::ranges::sort(sorted_, {}, &Property::name);
  }

  [[nodiscard]] const Property* find(std::uint32_t name) const {
    const auto found = std::ranges::lower_bound(sorted_, name, {}, &Property::name);
    return found == sorted_.end() || (*found)->name != name ? nullptr : *found;
  }

 private:
  std::vector<const Property*> sorted_;
};

// The counts that `b` rules out.
template <typename Shape>
std::vector<Shape> count_exceptions(const Shape& a, const Shape& b) {
  std::vector<Shape> found;
  if (b.min > a.min) found.emplace_back(a).max = std::min(a.max, b.min - 1);
  if (b.max < a.max) found.emplace_back(a).min = std::max(a.min, b.max + 1);
  return found;
}

}  // namespace

template <typename Shape>
void Solver::add_shape(std::vector<Shape>& shapes, Shape shape) {
  terms_.spend(size_of(shape) + shapes.size() / 4);
  if (is_empty(shape, 0) || std::ranges::find(shapes, shape) != shapes.end()) return;
  shapes.push_back(std::move(shape));
  check_limit(shapes.size(), kMaxShapes, "alternatives for one value");
}

void Solver::unite(Shapes& into, Shapes more) {
  for (std::size_t i = 0; i < into.scalars.size(); ++i) {
    into.scalars[i] = terms_.either(into.scalars[i], more.scalars[i]);
  }
  for (ArrayShape& array : more.arrays) add_shape(into.arrays, std::move(array));
  for (ObjectShape& object : more.objects) add_shape(into.objects, std::move(object));
}

Shapes Solver::intersect(const Shapes& a, const Shapes& b) {
  Shapes both;
  for (std::size_t i = 0; i < a.scalars.size(); ++i) {
    both.scalars[i] = intersect(a.scalars[i], b.scalars[i]);
  }
  for (const ArrayShape& left : a.arrays) {
    for (const ArrayShape& right : b.arrays) add_shape(both.arrays, intersect(left, right));
  }
  for (const ObjectShape& left : a.objects) {
    for (const ObjectShape& right : b.objects) add_shape(both.objects, intersect(left, right));
  }
  return both;
}

// A list of words is filtered here, once, so that it stays a plain list.
Term Solver::intersect(Term a, Term b) {
  if (terms_.words_of(a).empty()) std::swap(a, b);
  const std::span<const std::u32string> words = terms_.words_of(a);
  if (words.empty() || b == kAnyText || b == kNothing) return terms_.both(a, b);
  std::vector<std::u32string> kept;
  for (const std::u32string& word : words) {
    if (terms_.matches(b, word)) kept.push_back(word);
  }
  return kept.size() == words.size() ? a : terms_.words(std::move(kept));
}

ArrayShape Solver::intersect(const ArrayShape& a, const ArrayShape& b) {
  ArrayShape both{{},
                  rules_.both(a.rest, b.rest),
                  std::max(a.min, b.min),
                  std::min(a.max, b.max),
                  std::max(a.unique, b.unique)};
  for (std::uint32_t i = 0; i < std::max(a.prefix.size(), b.prefix.size()); ++i) {
    both.prefix.push_back(rules_.both(a.item(i), b.item(i)));
  }
  return both;
}

Demand Solver::other_value(const ObjectShape& object, std::uint32_t name) {
  for (const KeyClass& others : object.others) {
    if (terms_.matches(others.keys, rules_.names[name])) return others.value;
  }
  return kNoValue;
}

ObjectShape Solver::intersect(const ObjectShape& a, const ObjectShape& b) {
  const PropertyIndex of_a(a), of_b(b);
  ObjectShape both{{}, {}, std::max(a.min, b.min), std::min(a.max, b.max)};
  const auto merge = [&](const ObjectShape& own, const ObjectShape& other, bool declared) {
    for (const Property& property : own.properties) {
      if (property.declared != declared) continue;
      const Property* twin = (&own == &a ? of_b : of_a).find(property.name);
      // A property of both is added once: where it is declared, and from `a` if that is a tie.
      if (twin != nullptr && (twin->declared == declared ? &own != &a : !declared)) continue;
      const Demand also = twin != nullptr ? twin->value : other_value(other, property.name);
      both.properties.push_back({property.name, rules_.both(property.value, also),
                                 property.required || (twin != nullptr && twin->required),
                                 declared});
    }
  };
  for (const bool declared : {true, false}) {
    merge(a, b, declared);
    merge(b, a, declared);
  }
  check_limit(both.properties.size(), kMaxProperties, "properties");

  for (const KeyClass& left : a.others) {
    for (const KeyClass& right : b.others) {
      const KeyClass others{intersect(left.keys, right.keys), rules_.both(left.value, right.value)};
      if (others.value != kNoValue && !shortest_.is_impossible(others.keys)) {
        both.others.push_back(others);
      }
    }
  }
  check_limit(both.others.size(), kMaxKeyClasses, "overlaps between key patterns");
  return both;
}

Shapes Solver::subtract(Shapes shapes, const Rule& leaf) {
  for (std::size_t i = 0; i < shapes.scalars.size(); ++i) {
    Term& kept = shapes.scalars[i];
    Term removed = leaf.shapes.scalars[i];
    if (i == Shapes::string) removed = leaf.string_cover.value_or(removed);
    if (kept == kNothing || removed == kNothing) continue;
    if (i == Shapes::number && removed != kAnyText) {
      if (!terms_.listed(kept)) ++narrowings_;
      kept = intersect(kept, canonical_number(terms_));
    }
    kept = intersect(kept, terms_.negate(removed));
  }
  for (const ArrayShape& array : leaf.shapes.arrays) subtract(shapes.arrays, array);
  for (const ObjectShape& object : leaf.shapes.objects) subtract(shapes.objects, object);
  return shapes;
}

template <typename Shape>
void Solver::subtract(std::vector<Shape>& shapes, const Shape& removed) {
  std::vector<Shape> kept;
  for (const Shape& shape : shapes) {
    for (Shape& exception : exceptions(shape, removed)) {
      if (kept.size() >= shapes.size() + kMaxExceptions) {
        ++narrowings_;
      } else if (!is_empty(exception, 1)) {
        add_shape(kept, std::move(exception));
      }
    }
  }
  shapes = std::move(kept);
}

// The ways for a member of `a` to fail `b`. Of the items past both prefixes only the first is
// tried.
std::vector<ArrayShape> Solver::exceptions(const ArrayShape& a, const ArrayShape& b) {
  std::vector<ArrayShape> found = count_exceptions(a, b);
  if (b.unique != kAnyValue || (b.rest != kAnyValue && b.rest != kNoValue)) ++narrowings_;
  for (std::uint32_t i = 0; i <= std::max(a.prefix.size(), b.prefix.size()); ++i) {
    if (b.item(i) == kAnyValue) continue;
    terms_.spend(size_of(a) + i);
    ArrayShape& array = found.emplace_back(a);
    array.prefix.resize(std::max<std::size_t>(a.prefix.size(), i + 1), a.rest);
    array.prefix[i] = rules_.both(a.item(i), negated(b.item(i)));
    array.min = std::max(a.min, i + 1);
  }
  return found;
}

// Likewise. A key that neither shape names is not tried.
std::vector<ObjectShape> Solver::exceptions(const ObjectShape& a, const ObjectShape& b) {
  std::vector<ObjectShape> found = count_exceptions(a, b);
  if (!a.others.empty() && b.others != ObjectShape{}.others) ++narrowings_;
  const auto fail_at = [&](std::uint32_t name, Demand value, bool required) {
    terms_.spend(size_of(a));
    ObjectShape with_key;
    with_key.properties.push_back({name, value, required});
    found.push_back(intersect(a, with_key));
  };
  for (const Property& property : b.properties) {
    if (property.required) fail_at(property.name, kNoValue, false);
    if (property.value != kAnyValue) fail_at(property.name, negated(property.value), true);
  }
  const PropertyIndex of_b(b);
  for (const Property& property : a.properties) {
    if (of_b.find(property.name) != nullptr) continue;
    const Demand value = other_value(b, property.name);
    if (value != kAnyValue) fail_at(property.name, negated(value), true);
  }
  return found;
}

}  // namespace offhand::grammar
