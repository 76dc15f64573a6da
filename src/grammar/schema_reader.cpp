// Turns a JSON Schema of any common draft into rules.
#include <algorithm>
#include <memory>
#include <utility>

#include "grammar/leaves.h"
#include "grammar/references.h"
#include "grammar/regex.h"
#include "grammar/rules.h"
#include "grammar/shortest.h"

namespace offhand::grammar {
namespace {

using Op = Rule::Op;

// The constraints of some draft that are not enforced. Any other unknown keyword is an annotation.
constexpr std::string_view kRefused[] = {
    "contains",
    "unevaluatedItems",
    "unevaluatedProperties",
    "$dynamicRef",
    "$recursiveRef",
    "divisibleBy",
    "extends",
    "disallow",
    "formatMinimum",
    "formatMaximum",
    "formatExclusiveMinimum",
    "formatExclusiveMaximum",
};

const Json::object_t& as_object(const Json& value) {
  if (!value.is_object()) malformed("it must be an object");
  check_limit(value.size(), kMaxProperties, "properties");
  return value.get_ref<const Json::object_t&>();
}

class Reader {
 public:
  Reader(const Json& root, std::string_view pointer, Terms& terms, Rules& rules)
      : root_(root), root_pointer_(pointer), terms_(terms), rules_(rules) {}

  Task<Demand> read() {
    try {
      const Demand root = enqueue(root_, "");
      // A queue instead of recursion, since references can chain without end.
      for (std::size_t next = 0; next < queue_.size(); ++next) {
        current_ = queue_[next];
        read_current();
        co_await Pause{};
      }
      co_return root;
    } catch (const Refusal& refusal) {
      throw refusal.at(keyword_.empty() ? "schema" : keyword_, root_pointer_ + keyword_pointer());
    }
  }

 private:
  struct Pending {
    const Json* schema;
    std::string pointer;
    Demand demand;
  };

  std::string keyword_pointer() const {
    return keyword_.empty() ? current_.pointer : child_pointer(current_.pointer, keyword_);
  }

  // Moves on to a keyword of the current schema, which errors then name.
  const Json* turn_to(const char* keyword) {
    const Json* value = find_member(*current_.schema, keyword);
    if (value != nullptr) keyword_ = keyword;
    return value;
  }

  Demand enqueue(const Json& schema, const std::string& pointer) {
    if (schema.is_boolean()) return schema.get<bool>() ? kAnyValue : kNoValue;
    if (!schema.is_object()) {
      malformed("the schema at " + root_pointer_ + pointer + " must be an object or a boolean");
    }
    if (schema.empty()) return kAnyValue;
    check_limit(pointer.size(), kMaxPointerBytes, "bytes in a path through the schema");
    Demand& demand = known_[pointer];
    if (demand == kAnyValue) {
      check_limit(queue_.size() + 1, kMaxSubschemas, "subschemas");
      demand = rules_.add({});
      queue_.push_back({&schema, pointer, demand});
    }
    return demand;
  }

  Demand subschema(const Json& schema) { return enqueue(schema, keyword_pointer()); }

  Demand subschema(const Json& schema, const std::string& key) {
    return enqueue(schema, child_pointer(keyword_pointer(), key));
  }

  Demand optional_subschema(const char* keyword) {
    const Json* schema = turn_to(keyword);
    return schema != nullptr ? subschema(*schema) : kAnyValue;
  }

  std::vector<Demand> subschemas(const Json& list) {
    if (!list.is_array()) malformed("it must be an array of schemas");
    std::vector<Demand> demands;
    demands.reserve(list.size());
    for (std::size_t i = 0; i < list.size(); ++i) {
      demands.push_back(subschema(list[i], std::to_string(i)));
    }
    return demands;
  }

  Demand add(Rule rule) {
    rule.keyword = keyword_;
    rule.pointer = root_pointer_ + keyword_pointer();
    return rules_.add(std::move(rule));
  }

  Demand add(Op op, std::vector<Demand> parts) { return add({op, std::move(parts)}); }
  void require(Demand demand) { rules_[current_.demand].parts.push_back(demand); }

  void read_current() {
    // The written order gives the order of properties. Alternatives come after what they share.
    for (const auto& [keyword, value] : current_.schema->get_ref<const Json::object_t&>()) {
      keyword_ = keyword;
      read_keyword(value);
    }
    if (find_member(*current_.schema, "properties") == nullptr) read_object();
    read_array();
    if (const Json* list = turn_to("anyOf")) require(add(Op::any, subschemas(*list)));
    if (const Json* list = turn_to("oneOf")) require(add(Op::one, subschemas(*list)));
    for (const char* keyword : {"dependencies", "dependentRequired", "dependentSchemas"}) {
      if (const Json* dependencies = turn_to(keyword)) read_dependencies(*dependencies);
    }
    read_condition();
    if (const Json* schema = turn_to("not")) require(add(Op::all, {negated(subschema(*schema))}));
  }

  void read_keyword(const Json& value) {
    if (std::optional<Rule> rule = read_leaf(keyword_, value, *current_.schema, terms_, rules_)) {
      require(add(std::move(*rule)));
    } else if (keyword_ == "properties") {
      read_object();
    } else if (keyword_ == "allOf") {
      require(add(Op::all, subschemas(value)));
    } else if (keyword_ == "propertyNames") {
      require(add(Op::key_names, {subschema(value)}));
    } else if (keyword_ == "$ref") {
      if (!references_) references_ = std::make_unique<References>(root_);
      const References::Place& target = references_->resolve(current_.pointer, as_string(value));
      require(add(Op::all, {enqueue(*target.schema, target.pointer)}));
    } else if (keyword_ == "uniqueItems") {
      if (!value.is_boolean()) malformed("it must be true or false");
      if (!value.get<bool>()) return;
      const Demand rule = add(leaf(ArrayShape{}));
      rules_[rule].shapes.arrays[0].unique = rule;
      require(rule);
    } else if (std::ranges::count(kRefused, keyword_) > 0) {
      if (keyword_.starts_with("unevaluated") && value.is_boolean() && value.get<bool>()) return;
      unsupported("this keyword is not supported, so remove it or say the same with others");
    }
  }

  void read_array() {
    ArrayShape array;
    if (const Json* prefix = turn_to("prefixItems")) array.prefix = subschemas(*prefix);
    const Json* items = turn_to("items");
    if (items != nullptr && items->is_array()) {
      if (!array.prefix.empty()) malformed("beside prefixItems it must be one schema");
      array.prefix = subschemas(*items);
      array.rest = optional_subschema("additionalItems");
    } else if (items != nullptr) {
      array.rest = subschema(*items);
    }
    if (array != ArrayShape{}) require(add(leaf(std::move(array))));
  }

  // Tells keys that the schema allows in so many words from those that it only fails to forbid.
  Demand stated(Demand value) {
    return value == kAnyValue && rules_.other_keys == OtherKeys::left_out ? add(Op::all, {})
                                                                          : value;
  }

  void read_object() {
    ObjectShape object;
    if (const Json* others = turn_to("additionalProperties")) {
      object.others[0].value = stated(subschema(*others));
    }
    if (const Json* properties = turn_to("properties")) {
      for (const auto& [name, schema] : as_object(*properties)) {
        const Json* flag = find_member(schema, "required");
        const bool required = flag != nullptr && flag->is_boolean() && flag->get<bool>();
        object.properties.push_back({rules_.name(name), subschema(schema, name), required, true});
      }
    }
    if (const Json* patterns = turn_to("patternProperties")) {
      for (const auto& [pattern, schema] : as_object(*patterns)) {
        add_pattern(object, regex_term(terms_, pattern, Anchoring::anywhere),
                    stated(subschema(schema, pattern)));
      }
    }
    if (object != ObjectShape{}) require(add(leaf(std::move(object))));
  }

  // The first class is the keys that no pattern matches.
  void add_pattern(ObjectShape& object, Term keys, Demand value) {
    for (Property& property : object.properties) {
      if (terms_.matches(keys, rules_.names[property.name])) {
        property.value = rules_.both(property.value, value);
      }
    }
    const std::size_t classes = object.others.size();
    for (std::size_t i = 0; i < classes; ++i) {
      const KeyClass old = object.others[i];
      const Term shared = terms_.both(old.keys, keys);
      if (shortest_.is_impossible(shared)) continue;
      object.others[i].keys = terms_.both(old.keys, terms_.negate(keys));
      object.others.push_back({shared, i == 0 ? value : rules_.both(old.value, value)});
    }
    check_limit(object.others.size(), kMaxKeyClasses, "overlaps between key patterns");
  }

  void read_dependencies(const Json& dependencies) {
    for (const auto& [key, dependency] : as_object(dependencies)) {
      ObjectShape without_key;
      without_key.properties.push_back({rules_.name(key), kNoValue});
      const Demand absent = add(leaf(std::move(without_key)));
      const Demand then = dependency.is_array() || keyword_ == "dependentRequired"
                              ? add(leaf(with_keys(dependency, rules_)))
                              : subschema(dependency, key);
      require(add(Op::any, {absent, add(Op::all, {negated(absent), then})}));
    }
  }

  void read_condition() {
    if (find_member(*current_.schema, "if") == nullptr) return;
    const Demand then = optional_subschema("then");
    const Demand otherwise = optional_subschema("else");
    if (then == otherwise && then == kAnyValue) return;
    const Demand condition = optional_subschema("if");
    require(add(Op::any,
                {add(Op::all, {condition, then}), add(Op::all, {negated(condition), otherwise})}));
  }

  const Json& root_;
  const std::string root_pointer_;
  Terms& terms_;
  Rules& rules_;
  const Alphabet alphabet_{nullptr, {}, true};
  ShortestTexts shortest_{terms_, alphabet_};
  std::unique_ptr<References> references_;
  std::map<std::string, Demand> known_;
  std::vector<Pending> queue_;
  Pending current_{};
  std::string keyword_;
};

}  // namespace

Task<Demand> read_schema(const Json& schema, std::string_view pointer, Terms& terms, Rules& rules) {
  Reader reader(schema, pointer, terms, rules);
  co_return co_await reader.read();
}

}  // namespace offhand::grammar
