#include "grammar/terms.h"

#include <algorithm>
#include <array>
#include <utility>

namespace offhand::grammar {
namespace {

// The fewest digits to append to a number with this remainder to make a multiple of `modulus`.
std::uint32_t digits_to_multiple(std::uint64_t remainder, std::uint64_t modulus) {
  std::uint32_t digits = 0;
  for (std::uint64_t reach = 1; (modulus - remainder) % modulus >= reach; reach *= 10, ++digits) {
    remainder = remainder * 10 % modulus;
  }
  return digits;
}

}  // namespace

Terms::Terms() {
  make({Kind::nothing});
  make({Kind::empty});
  range(0, text::kMaxCodePoint);
  make({Kind::repeat, kAnyChar, 0, kUnbounded});
}

void Terms::spend(std::size_t units) {
  if (units > work_left_) too_complex();
  work_left_ -= units;
}

void Terms::store(std::size_t data) {
  data_ += data;
  if (data_ > kMaxTermData) too_complex();
}

Term Terms::make(const Form& form) {
  spend(1);
  if (facts_.size() >= kMaxTerms) too_complex();
  const Term term = forms_.intern(form);
  if (term == facts_.size()) {
    facts_.push_back(facts_of(form));
    edges_.emplace_back();
  }
  return term;
}

Terms::Facts Terms::facts_of(const Form& form) const {
  switch (form.kind) {
    case Kind::nothing:
      return {kUnbounded, 0, false, true};
    case Kind::empty:
      return {0, 0, true, true};
    case Kind::chars:
      return {1, 1};
    case Kind::concat: {
      const Facts a = facts_[form.a], b = facts_[form.b];
      return {plus(a.min_length, b.min_length), plus(a.max_length, b.max_length),
              a.nullable && b.nullable};
    }
    case Kind::repeat:
      return {times(min_length(form.a), form.b), times(max_length(form.a), form.c), form.b == 0};
    case Kind::either: {
      const Facts a = facts_[form.a], b = facts_[form.b];
      return {std::min(a.min_length, b.min_length), std::max(a.max_length, b.max_length),
              a.nullable || b.nullable, a.listed && b.listed};
    }
    case Kind::both: {
      const Facts a = facts_[form.a], b = facts_[form.b];
      return {std::max(a.min_length, b.min_length), std::min(a.max_length, b.max_length),
              a.nullable && b.nullable, a.listed || b.listed};
    }
    case Kind::negation:
      return {nullable(form.a) ? 1U : 0U, kUnbounded, !nullable(form.a)};
    case Kind::words: {
      Facts facts{kUnbounded, 0, false, true};
      for (std::uint32_t i = form.b; i < form.c; ++i) {
        const std::uint32_t length = word_lists_[form.a][i].size() - form.d;
        facts.min_length = std::min(facts.min_length, length);
        facts.max_length = std::max(facts.max_length, length);
      }
      facts.nullable = facts.min_length == 0;
      return facts;
    }
    case Kind::whole:
    case Kind::fraction: {
      std::uint64_t remainder = form.b;
      for (std::uint32_t i = 0; i < form.c; ++i) remainder = remainder * 10 % form.a;
      if (remainder == 0) return {0, kUnbounded, true};
      return {form.c == 0 ? digits_to_multiple(remainder, form.a) : 1};
    }
    case Kind::loop:
      return {min_length(form.b), kUnbounded, nullable(form.b)};
  }
  return {};
}

Term Terms::chars(const CharSet& normalized) {
  Term rest = kNothing;
  for (auto range = normalized.rbegin(); range != normalized.rend(); ++range) {
    rest = make({Kind::chars, range->first, range->last, rest});
  }
  return rest;
}

Term Terms::range(char32_t first, char32_t last) {
  return first > last ? kNothing : make({Kind::chars, first, last});
}

Term Terms::literal(std::u32string_view text) {
  Term rest = kEmptyText;
  for (auto at = text.rbegin(); at != text.rend(); ++at) rest = concat(range(*at, *at), rest);
  return rest;
}

Term Terms::words(std::vector<std::u32string> words) {
  if (words.empty()) return kNothing;
  spend(words.size());
  for (const std::u32string& word : words) store(word.size());
  std::ranges::sort(words);
  const auto count = static_cast<std::uint32_t>(words.size());
  word_lists_.push_back(std::move(words));
  return make({Kind::words, static_cast<std::uint32_t>(word_lists_.size() - 1), 0, count});
}

std::span<const std::u32string> Terms::words_of(Term term) const {
  const Form form = forms_[term];
  if (form.kind != Kind::words) return {};
  return std::span(word_lists_[form.a]).subspan(form.b, form.c - form.b);
}

Term Terms::concat(Term head, Term tail) {
  if (head == kNothing || tail == kNothing) return kNothing;
  if (head == kEmptyText) return tail;
  if (tail == kEmptyText) return head;
  if ((tail == kAnyText && nullable(head)) || (head == kAnyText && nullable(tail))) return kAnyText;
  return make({Kind::concat, head, tail});
}

Term Terms::repeat(Term body, std::uint32_t min, std::uint32_t max) {
  if (min > max) return kNothing;
  if (max == 0 || body == kEmptyText) return kEmptyText;
  if (body == kNothing) return min == 0 ? kEmptyText : kNothing;
  if (min == 1 && max == 1) return body;
  return make({Kind::repeat, body, nullable(body) ? 0 : min, max});
}

Term Terms::either(std::span<const Term> terms) {
  return combine(Kind::either, terms);
}

Term Terms::either(Term a, Term b) {
  return combine(Kind::either, std::array{a, b});
}

Term Terms::both(Term a, Term b) {
  return combine(Kind::both, std::array{a, b});
}

void Terms::add_operands(Kind kind, Term term, std::vector<Term>& operands) const {
  for (; forms_[term].kind == kind; term = forms_[term].b) operands.push_back(forms_[term].a);
  operands.push_back(term);
}

// Operands are flattened, sorted and distinct, which is what keeps the derivatives finite.
Term Terms::combine(Kind kind, std::span<const Term> terms) {
  const Term neutral = kind == Kind::either ? kNothing : kAnyText;
  const Term absorbing = kind == Kind::either ? kAnyText : kNothing;
  Term only = neutral;
  bool several = false;
  for (const Term term : terms) {
    if (term == absorbing) return absorbing;
    if (term == neutral || term == only) continue;
    several = only != neutral;
    only = term;
  }
  if (!several) return only;

  std::vector<Term> operands;
  for (const Term term : terms) {
    if (term != neutral) add_operands(kind, term, operands);
  }
  spend(operands.size());
  std::sort(operands.begin(), operands.end());
  operands.erase(std::unique(operands.begin(), operands.end()), operands.end());
  Term list = operands.back();
  for (std::size_t i = operands.size() - 1; i-- > 0;) list = make({kind, operands[i], list});
  if (min_length(list) > max_length(list)) return kNothing;
  if (max_length(list) == 0) return nullable(list) ? kEmptyText : kNothing;
  return list;
}

Term Terms::negate(Term term) {
  if (term == kNothing) return kAnyText;
  if (term == kAnyText) return kNothing;
  const Form form = forms_[term];
  if (form.kind == Kind::repeat && form.a == kAnyChar) {
    // Said as lengths, it keeps the bounds that guide the search for an ending.
    return either(form.b == 0 ? kNothing : repeat(kAnyChar, 0, form.b - 1),
                  form.c == kUnbounded ? kNothing : repeat(kAnyChar, form.c + 1, kUnbounded));
  }
  return form.kind == Kind::negation ? form.a : make({Kind::negation, term});
}

Term Terms::multiple(std::uint32_t modulus, std::uint32_t scale) {
  return make({Kind::whole, modulus, 0, scale});
}

Term Terms::open_loop(Term exit) {
  loops_.push_back(kNothing);
  return make({Kind::loop, static_cast<std::uint32_t>(loops_.size() - 1), exit});
}

void Terms::close_loop(Term loop, Term definition) {
  loops_[forms_[loop].a] = definition;
}

bool Terms::always_goes_on(Term term, int depth) const {
  if (depth > 8) return false;
  const Form form = forms_[term];
  switch (form.kind) {
    case Kind::repeat:
      return form.a == kAnyChar && form.c == kUnbounded;
    case Kind::negation:
    case Kind::both: {
      // All but a finite set, such as any key but those already written.
      std::vector<Term> operands;
      add_operands(Kind::both, term, operands);
      return std::ranges::all_of(operands, [&](Term operand) {
        return forms_[operand].kind == Kind::negation &&
               max_length(forms_[operand].a) != kUnbounded;
      });
    }
    case Kind::concat:
      return always_goes_on(form.a, depth + 1);
    case Kind::either:
      return always_goes_on(form.a, depth + 1) || always_goes_on(form.b, depth + 1);
    default:
      return false;
  }
}

Term Terms::round_counts(Term term, std::uint32_t horizon, int depth) {
  const Form form = forms_[term];
  if (depth > 6 || max_length(term) <= horizon) return term;
  const auto round = [&](Term part) { return round_counts(part, horizon, depth + 1); };
  switch (form.kind) {
    case Kind::repeat:
      return repeat(form.a, std::min(form.b, horizon), form.c > horizon ? kUnbounded : form.c);
    case Kind::concat:
      return concat(round(form.a), form.b);
    case Kind::either:
      return either(round(form.a), round(form.b));
    case Kind::both:
      if (max_length(term) - min_length(term) <= horizon) return term;
      return both(round(form.a), round(form.b));
    default:
      return term;
  }
}

}  // namespace offhand::grammar
