#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "grammar/rules.h"
#include "grammar/shortest.h"

namespace offhand::grammar {

// Works out the shapes that satisfy a demand, one level of the document at a time.
//
// A result never holds an invalid value. It lacks valid ones where shapes cannot say a negation
// in full, and is then called narrowed: that it is empty proves nothing.
class Solver {
 public:
  Solver(Terms& terms, Rules& rules);

  // Throws an Error, or a Refusal if no keyword is at fault.
  Task<const Shapes*> solve(Demand demand);

  // The last keyword whose negation was narrowed, if any.
  const Rule* narrowing_rule() const { return narrowing_rule_; }

 private:
  struct Solution {
    Shapes shapes;
    bool finished = false, narrowed = false;
  };

  Task<Shapes> apply(Shapes shapes, Demand demand);
  Task<Shapes> apply_rule(Shapes shapes, const Rule& rule, bool negate);
  Task<Shapes> exactly_one(const Shapes& shapes, const std::vector<Demand>& parts);
  Task<Shapes> not_exactly_one(const Shapes& shapes, const std::vector<Demand>& parts);
  bool is_empty(const Shapes& shapes, int depth);
  bool is_empty(const ArrayShape& array, int depth);
  bool is_empty(const ObjectShape& object, int depth);
  bool is_empty(Demand demand, int depth);

  // The algebra of shapes, in shape_algebra.cpp.
  void unite(Shapes& into, Shapes more);
  Shapes intersect(const Shapes& a, const Shapes& b);
  Term intersect(Term a, Term b);
  ArrayShape intersect(const ArrayShape& a, const ArrayShape& b);
  ObjectShape intersect(const ObjectShape& a, const ObjectShape& b);
  Demand other_value(const ObjectShape& object, std::uint32_t name);
  Shapes subtract(Shapes shapes, const Rule& leaf);
  std::vector<ArrayShape> exceptions(const ArrayShape& a, const ArrayShape& b);
  std::vector<ObjectShape> exceptions(const ObjectShape& a, const ObjectShape& b);
  template <typename Shape>
  void subtract(std::vector<Shape>& shapes, const Shape& removed);
  template <typename Shape>
  void add_shape(std::vector<Shape>& shapes, Shape shape);

  Terms& terms_;
  Rules& rules_;
  const Alphabet alphabet_{nullptr, {}, true};
  ShortestTexts shortest_;
  Shapes all_values_;
  std::map<Demand, Solution> solutions_;
  int recursion_ = 0;
  std::size_t applied_ = 0;
  std::uint32_t narrowings_ = 0;  // Grows whenever the work in hand is narrowed.
  const Rule* narrowing_rule_ = nullptr;
};

}  // namespace offhand::grammar
