#include "english/prohibitions.h"

#include <array>
#include <string_view>

namespace offhand::pointer {
namespace {

// Each place lists the words that may stand in it.
constexpr std::array<std::array<std::string_view, 3>, 5> kNegations = {
    {{" do ", " not "},
     {" don ", " ' ’ ", " t "},
     {" dont "},
     {" never "},
     {" no ", " need ", " to "}}};
constexpr std::string_view kLeadIn = " , please and but oh ok okay no actually just also then ";
// As in "don't forget to", "do not disturb" and "never mind".
constexpr std::string_view kNotForbidding =
    " forget let fail hesitate miss disturb mind worry know have care you ";
// What follows one of these may be a message's own words.
constexpr std::string_view kQuoting =
    " : \" “ say says saying tell text message reply write note remind translate ";

// The word after a negation that starts at `first`, or 0.
std::size_t after_negation(const Words& words, std::size_t first) {
  for (const auto& negation : kNegations) {
    std::size_t word = first;
    bool matches = true;
    for (const std::string_view place : negation) {
      if (place.empty()) break;
      matches = matches && word < words.size() && words.is_among(word, place);
      ++word;
    }
    if (matches && word < words.size()) return word;
  }
  return 0;
}

}  // namespace

std::vector<Range> prohibitions(const Words& words, const std::vector<Range>& clauses) {
  std::vector<Range> found;
  bool starts_command = true;
  for (const Range clause : clauses) {
    for (std::size_t word = clause.begin; word < clause.end; ++word) {
      if (words.is_among(word, kQuoting)) return found;
      const std::size_t verb = starts_command ? after_negation(words, word) : 0;
      if (verb != 0 && !words.is_among(verb, kNotForbidding)) found.push_back(clause);
      starts_command = words.ends_sentence(word) || words.is_among(word, " and but ") ||
                       (starts_command && words.is_among(word, kLeadIn));
    }
  }
  return found;
}

}  // namespace offhand::pointer
