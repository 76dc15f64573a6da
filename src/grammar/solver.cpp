#include "grammar/solver.h"

#include <algorithm>
#include <utility>

#include "grammar/leaves.h"
#include "grammar/numbers.h"

namespace offhand::grammar {
namespace {

// How far down two branches of a oneOf are searched for a member that tells them apart.
constexpr int kDiscriminatorDepth = 3;
constexpr std::size_t kRulesASlice = 16;

}  // namespace

Solver::Solver(Terms& terms, Rules& rules)
    : terms_(terms), rules_(rules), shortest_(terms, alphabet_), all_values_(Shapes::everything()) {
  all_values_.scalars[Shapes::keyword] = terms.words({U"null", U"true", U"false"});
  all_values_.scalars[Shapes::number] = any_number(terms);
}

Task<const Shapes*> Solver::solve(Demand demand) {
  Solution& solution = solutions_[demand];
  if (!solution.finished) {
    const std::uint32_t outer = std::exchange(narrowings_, 0);
    solution.shapes = co_await apply(all_values_, demand);
    solution.finished = true;
    solution.narrowed = std::exchange(narrowings_, outer) > 0;
  }
  co_return &solution.shapes;
}

Task<Shapes> Solver::apply(Shapes shapes, Demand demand) {
  if (shapes.empty()) co_return shapes;
  if (++applied_ % kRulesASlice == 0) co_await Pause{};
  const Rule& rule = rules_[demand];
  const std::uint32_t narrowings = narrowings_;
  try {
    terms_.spend(8);
    if (++recursion_ > kMaxRecursion) {
      unsupported("it nests too deeply, or refers to itself without an object or array between");
    }
    shapes = co_await apply_rule(std::move(shapes), rule, demand % 2 == 1);
    --recursion_;
  } catch (const Refusal& refusal) {
    if (rule.keyword.empty()) throw;
    throw refusal.at(rule.keyword, rule.pointer);
  }
  const bool negates = rule.op == Rule::Op::one || rule.keyword == "not" || rule.keyword == "if";
  if (negates && narrowings_ != narrowings) narrowing_rule_ = &rule;
  co_return shapes;
}

Task<Shapes> Solver::apply_rule(Shapes shapes, const Rule& rule, bool negate) {
  if (rule.op == Rule::Op::leaf) {
    // These leaves hold only the safe spellings of what they allow.
    if (rule.string_cover || rule.keyword == "multipleOf") ++narrowings_;
    co_return negate ? subtract(std::move(shapes), rule) : intersect(shapes, rule.shapes);
  }
  if (rule.op == Rule::Op::key_names) {
    ObjectShape object;
    Shapes names;
    names.scalars[Shapes::string] = kAnyText;
    object.others[0].keys = (co_await apply(names, rule.parts[0])).scalars[Shapes::string];
    // Negating it needs the names that surely fail, which a safe subset of the others is not.
    if (negate && narrowings_ > 0) co_return Shapes();
    const Rule keys = leaf(std::move(object));
    co_return co_await apply_rule(std::move(shapes), keys, negate);
  }
  if (rule.op == Rule::Op::one) {
    if (negate) co_return co_await not_exactly_one(shapes, rule.parts);
    co_return co_await exactly_one(shapes, rule.parts);
  }
  const bool needs_all = (rule.op == Rule::Op::any) == negate;
  Shapes found;
  for (Demand part : rule.parts) {
    if (negate) part = negated(part);
    if (needs_all) {
      shapes = co_await apply(std::move(shapes), part);
    } else {
      unite(found, co_await apply(shapes, part));
    }
  }
  co_return needs_all ? std::move(shapes) : std::move(found);
}

Task<Shapes> Solver::exactly_one(const Shapes& shapes, const std::vector<Demand>& parts) {
  Shapes found;
  for (std::size_t chosen = 0; chosen < parts.size(); ++chosen) {
    Shapes branch = co_await apply(shapes, parts[chosen]);
    for (std::size_t other = 0; other < parts.size() && !branch.empty(); ++other) {
      if (other == chosen) continue;
      const std::uint32_t narrowings = narrowings_;
      const Shapes shared = co_await apply(branch, parts[other]);
      const bool disjoint = is_empty(shared, kDiscriminatorDepth) && narrowings_ == narrowings;
      narrowings_ = narrowings;
      if (!disjoint) branch = co_await apply(std::move(branch), negated(parts[other]));
    }
    unite(found, std::move(branch));
  }
  co_return found;
}

Task<Shapes> Solver::not_exactly_one(const Shapes& shapes, const std::vector<Demand>& parts) {
  Shapes found = shapes;
  for (const Demand part : parts) found = co_await apply(std::move(found), negated(part));
  for (std::size_t first = 0; first < parts.size(); ++first) {
    const Shapes branch = co_await apply(shapes, parts[first]);
    for (std::size_t second = first + 1; second < parts.size(); ++second) {
      unite(found, co_await apply(branch, parts[second]));
    }
  }
  co_return found;
}

bool Solver::is_empty(const Shapes& shapes, int depth) {
  for (const Term term : shapes.scalars) {
    if (terms_.min_length(term) > kMaxEndingBytes && term != kNothing) return false;
    if (!shortest_.is_impossible(term)) return false;
  }
  const auto empty = [&](const auto& shape) { return is_empty(shape, depth); };
  return std::ranges::all_of(shapes.arrays, empty) && std::ranges::all_of(shapes.objects, empty);
}

bool Solver::is_empty(const ArrayShape& array, int depth) {
  if (array.min > array.max) return true;
  for (std::uint32_t i = 0; i < array.min && i <= array.prefix.size(); ++i) {
    if (is_empty(array.item(i), depth)) return true;
  }
  return false;
}

bool Solver::is_empty(const ObjectShape& object, int depth) {
  terms_.spend(object.properties.size());
  std::uint32_t required = 0;
  for (const Property& property : object.properties) {
    if (!property.required) continue;
    if (is_empty(property.value, depth)) return true;
    ++required;
  }
  return std::max(object.min, required) > object.max;
}

// False when in doubt.
bool Solver::is_empty(Demand demand, int depth) {
  if (demand == kNoValue) return true;
  if (demand == kAnyValue || depth == 0 || recursion_ > kMaxRecursion / 4) return false;
  const auto known = solutions_.find(demand);
  if (known != solutions_.end() && !known->second.finished) return false;
  if (!is_empty(*solve(demand).finish(), depth - 1)) return false;
  if (solutions_[demand].narrowed) ++narrowings_;
  return true;
}

}  // namespace offhand::grammar
