#include "grammar/leaves.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "grammar/formats.h"
#include "grammar/numbers.h"
#include "grammar/regex.h"

namespace offhand::grammar {
namespace {

Rule scalar_leaf(Shapes::Scalar type, Term term) {
  Rule rule = leaf(Shapes::everything());
  rule.shapes.scalars[type] = term;
  return rule;
}

bool is_true(const Json* value) {
  return value != nullptr && value->is_boolean() && value->get<bool>();
}

std::uint32_t as_count(const Json& value) {
  const double count = value.is_number() ? value.get<double>() : -1;
  if (count < 0 || count != std::floor(count)) malformed("it must be a whole number, zero or more");
  return static_cast<std::uint32_t>(std::min<double>(count, kUnbounded));
}

std::span<const Json> as_list(const Json& value) {
  return value.is_array() ? std::span(value.get_ref<const Json::array_t&>()) : std::span(&value, 1);
}

Shapes of_types(const Json& types, bool nullable, Terms& terms) {
  Shapes shapes;
  std::vector<std::u32string> keywords;
  if (nullable) keywords.emplace_back(U"null");
  for (const Json& entry : as_list(types)) {
    const std::string& type = as_string(entry);
    if (type == "null") {
      keywords.emplace_back(U"null");
    } else if (type == "boolean") {
      keywords.emplace_back(U"true");
      keywords.emplace_back(U"false");
    } else if (type == "number" || type == "integer") {
      Term& number = shapes.scalars[Shapes::number];
      number = terms.either(number, type == "number" ? kAnyText : any_integer(terms));
    } else if (type == "string") {
      shapes.scalars[Shapes::string] = kAnyText;
    } else if (type == "array") {
      shapes.arrays.resize(1);
    } else if (type == "object") {
      shapes.objects.resize(1);
    } else {
      malformed("\"" + type + "\" is not string, number, integer, boolean, null, array or object");
    }
  }
  shapes.scalars[Shapes::keyword] = terms.words(std::move(keywords));
  return shapes;
}

Shapes of_values(std::span<const Json> values, Terms& terms, Rules& rules) {
  check_limit(values.size(), kMaxEnumValues, "values");
  const auto exactly = [&](const Json& value) {
    return rules.add(leaf(of_values({&value, 1}, terms, rules)));
  };
  Shapes shapes;
  std::array<std::vector<std::u32string>, 3> words;
  for (const Json& value : values) {
    if (value.is_array()) {
      ArrayShape& array = shapes.arrays.emplace_back();
      for (const Json& item : as_list(value)) array.prefix.push_back(exactly(item));
      array.min = array.max = array.prefix.size();
    } else if (value.is_object()) {
      check_limit(value.size(), kMaxProperties, "properties");
      ObjectShape& object = shapes.objects.emplace_back();
      object.others.clear();
      for (const auto& [key, item] : value.get_ref<const Json::object_t&>()) {
        object.properties.push_back({rules.name(key), exactly(item), true, true});
      }
    } else if (value.is_string()) {
      words[Shapes::string].push_back(text::decode_utf8(as_string(value)));
    } else if (value.is_number()) {
      words[Shapes::number].push_back(number_spelling(value));
    } else {
      words[Shapes::keyword].push_back(text::decode_utf8(value.dump()));
    }
  }
  check_limit(shapes.arrays.size() + shapes.objects.size(), kMaxShapes, "arrays and objects");
  for (std::size_t i = 0; i < words.size(); ++i)
    shapes.scalars[i] = terms.words(std::move(words[i]));
  return shapes;
}

std::optional<Rule> read_format(const std::string& name, Terms& terms) {
  if (name == "int64") return scalar_leaf(Shapes::number, any_integer(terms));
  if (name == "int32") {
    const Term range = terms.both(bounded_number(terms, Side::at_least, INT32_MIN, false),
                                  bounded_number(terms, Side::at_most, INT32_MAX, false));
    return scalar_leaf(Shapes::number, terms.both(any_integer(terms), range));
  }
  const std::optional<Format> format = string_format(terms, name);
  if (!format) return std::nullopt;
  Rule rule = scalar_leaf(Shapes::string, format->safe);
  if (format->cover != format->safe) rule.string_cover = format->cover;
  return rule;
}

std::optional<Rule> read_bound(const std::string& keyword, const Json& value, const Json& schema,
                               Terms& terms) {
  const Side side = keyword.ends_with("inimum") ? Side::at_least : Side::at_most;
  // In draft-04 the exclusive keywords are flags on the inclusive ones.
  if (keyword.starts_with("exclusive") && value.is_boolean()) return std::nullopt;
  const bool exclusive = keyword.starts_with("exclusive") ||
                         is_true(find_member(schema, side == Side::at_least ? "exclusiveMinimum"
                                                                            : "exclusiveMaximum"));
  return scalar_leaf(Shapes::number, bounded_number(terms, side, value, exclusive));
}

Rule read_count(const std::string& keyword, const Json& value, Terms& terms) {
  const std::uint32_t min = keyword.starts_with("min") ? as_count(value) : 0;
  const std::uint32_t max = keyword.starts_with("max") ? as_count(value) : kUnbounded;
  if (keyword.ends_with("Items")) return leaf(ArrayShape{{}, kAnyValue, min, max});
  if (keyword.ends_with("Length")) {
    return scalar_leaf(Shapes::string, terms.repeat(kAnyChar, min, max));
  }
  ObjectShape object;
  object.min = min;
  object.max = max;
  return leaf(std::move(object));
}

}  // namespace

const std::string& as_string(const Json& value) {
  if (!value.is_string()) malformed(std::string("it needs a string, not ") + value.type_name());
  return value.get_ref<const std::string&>();
}

Rule leaf(Shapes shapes) {
  return {Rule::Op::leaf, {}, std::move(shapes)};
}

Rule leaf(ArrayShape array) {
  Rule rule = leaf(Shapes::everything());
  rule.shapes.arrays[0] = std::move(array);
  return rule;
}

Rule leaf(ObjectShape object) {
  Rule rule = leaf(Shapes::everything());
  rule.shapes.objects[0] = std::move(object);
  return rule;
}

ObjectShape with_keys(const Json& names, Rules& rules) {
  if (!names.is_array()) malformed("it needs an array of property names");
  check_limit(names.size(), kMaxProperties, "properties");
  ObjectShape object;
  std::set<std::uint32_t> seen;
  for (const Json& name : as_list(names)) {
    const Property property{rules.name(as_string(name)), kAnyValue, true};
    if (seen.insert(property.name).second) object.properties.push_back(property);
  }
  return object;
}

std::optional<Rule> read_leaf(const std::string& keyword, const Json& value, const Json& schema,
                              Terms& terms, Rules& rules) {
  if (keyword == "type")
    return leaf(of_types(value, is_true(find_member(schema, "nullable")), terms));
  if (keyword == "const") return leaf(of_values({&value, 1}, terms, rules));
  if (keyword == "enum") {
    if (!value.is_array()) malformed("it must be an array");
    return leaf(of_values(as_list(value), terms, rules));
  }
  // Draft-03's flag is read with the `properties` that hold it.
  if (keyword == "required" && !value.is_boolean()) return leaf(with_keys(value, rules));
  if (keyword == "format") return read_format(as_string(value), terms);
  if (keyword == "multipleOf") return scalar_leaf(Shapes::number, multiple_of(terms, value));
  if (keyword == "pattern") {
    return scalar_leaf(Shapes::string, regex_term(terms, as_string(value), Anchoring::anywhere));
  }
  for (const char* bound : {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"}) {
    if (keyword == bound) return read_bound(keyword, value, schema, terms);
  }
  for (const char* count :
       {"minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"}) {
    if (keyword == count) return read_count(keyword, value, terms);
  }
  return std::nullopt;
}

}  // namespace offhand::grammar
