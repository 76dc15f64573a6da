#include "grammar/grammar.h"

#include <algorithm>
#include <map>
#include <utility>

#include "grammar/parts.h"
#include "grammar/program.h"
#include "grammar/regex.h"
#include "grammar/solver.h"

namespace offhand::grammar {
namespace {

// Solves every demand that a document can reach, and numbers them as a program's values.
class Linker {
 public:
  Linker(Program& program, Rules& rules)
      : program_(program), rules_(rules), solver_(program.terms, rules) {}

  // Leaves the next value of the program empty.
  void skip_value() { demands_.push_back(kNoValue); }

  // Each of `roots` becomes its index among the values.
  Task<> link(std::span<Demand> roots) {
    for (Demand& root : roots) root = index_of(root);
    for (std::size_t next = 0; next < demands_.size(); ++next) {
      Shapes shapes = *co_await solver_.solve(demands_[next]);
      for (ArrayShape& array : shapes.arrays) link(array);
      for (ObjectShape& object : shapes.objects) link(object);
      program_.values.push_back(std::move(shapes));
    }
    program_.names = std::move(rules_.names);
    if (const Rule* rule = solver_.narrowing_rule()) {
      program_.impossible = {Refusal::Kind::unsupported,
                             "no value was found that surely satisfies it"};
      program_.keyword = rule->keyword;
      program_.pointer = rule->pointer;
    }
  }

 private:
  Demand index_of(Demand demand) {
    const auto [entry, added] = indices_.try_emplace(demand, demands_.size());
    if (added) demands_.push_back(demand);
    check_limit(demands_.size(), 2 * kMaxSubschemas, "combinations of subschemas");
    return entry->second;
  }

  void link(ArrayShape& array) {
    if (array.rest == kNoValue) array.max = std::min(array.max, saturate(array.prefix.size()));
    if (array.max <= array.prefix.size()) {
      array.prefix.resize(array.max);
      array.rest = kNoValue;
    }
    if (array.max < 2) array.unique = kAnyValue;
    const auto link_item = [&](Demand& item) {
      if (array.unique != kAnyValue) require_scalars(item, rules_[array.unique]);
      item = index_of(item);
    };
    for (Demand& item : array.prefix) link_item(item);
    link_item(array.rest);
  }

  void require_scalars(Demand item, const Rule& unique) {
    const Shapes& shapes = *solver_.solve(item).finish();
    if (shapes.arrays.empty() && shapes.objects.empty()) return;
    const Refusal refusal{Refusal::Kind::unsupported,
                          "the items must be strings, numbers, booleans or null"};
    throw refusal.at(unique.keyword, unique.pointer);
  }

  void link(ObjectShape& object) {
    const auto& properties = object.properties;
    if (rules_.other_keys == OtherKeys::left_out &&
        std::ranges::any_of(properties, &Property::declared) &&
        std::cmp_less_equal(object.min,
                            std::ranges::count(properties, true, &Property::required))) {
      std::erase_if(object.others, [](const KeyClass& each) { return each.value == kAnyValue; });
    }
    Terms& terms = program_.terms;
    std::vector<std::u32string> names;
    for (Property& property : object.properties) {
      property.value = index_of(property.value);
      if (!object.others.empty()) names.push_back(rules_.names[property.name]);
    }
    const Term unnamed = terms.negate(terms.words(std::move(names)));
    for (KeyClass& others : object.others) {
      others = {terms.both(others.keys, unnamed), index_of(others.value)};
    }
  }

  Program& program_;
  Rules& rules_;
  Solver solver_;
  std::vector<Demand> demands_;
  std::map<Demand, Demand> indices_;
};

std::shared_ptr<Program> new_program(const char* keyword, std::string_view pointer) {
  auto program = std::make_shared<Program>();
  program->keyword = keyword;
  program->pointer = pointer;
  return program;
}

Task<Parts> compile(std::span<const PartSchema> schemas, std::string_view pointer,
                    OtherKeys other_keys, bool leaves_room) {
  Parts parts{new_program("schema", pointer), {}};
  try {
    Rules rules(other_keys);
    for (const PartSchema& part : schemas) {
      parts.roots.push_back(
          co_await read_schema(*part.schema, part.pointer, parts.program->terms, rules));
    }
    Linker linker(*parts.program, rules);
    if (leaves_room) linker.skip_value();
    co_await linker.link(parts.roots);
  } catch (const Refusal& refusal) {
    throw refusal.at("schema", std::string(pointer));
  }
  co_return parts;
}

}  // namespace

Task<Grammar> compile_schema(const Json& schema, std::string_view pointer, OtherKeys other_keys) {
  const PartSchema whole{&schema, pointer};
  co_return (co_await compile({&whole, 1}, pointer, other_keys, false)).program;
}

Task<Parts> compile_parts(std::span<const PartSchema> schemas, std::string_view pointer) {
  return compile(schemas, pointer, OtherKeys::allowed, true);
}

Grammar compile_regex(std::string_view pattern, std::string_view pointer) {
  const std::shared_ptr<Program> program = new_program("regex", pointer);
  try {
    program->text = regex_term(program->terms, pattern);
  } catch (const Refusal& refusal) {
    throw refusal.at("regex", std::string(pointer));
  }
  return program;
}

Grammar any_text() {
  const std::shared_ptr<Program> program = new_program("text", "");
  program->text = kAnyText;
  return program;
}

}  // namespace offhand::grammar
