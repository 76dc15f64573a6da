#include "english/commands.h"

#include <array>
#include <string>

#include "english/clauses.h"

namespace offhand::english {
namespace {

// Each place lists the words that may stand in it.
constexpr std::array<std::array<const char*, 3>, 5> kNegations = {
    {{"do", "not"}, {"don", "'|’", "t"}, {"dont"}, {"never"}, {"no", "need", "to"}}};
constexpr const char* kLeadIn = ",|please|and|but|oh|ok|okay|no|actually|just|also|then";
// As in "don't forget to", "do not disturb" and "never mind".
constexpr const char* kNotForbidding =
    "forget|let|fail|hesitate|miss|disturb|mind|worry|know|have|care|you";
// What follows one of these may be a message's own words.
constexpr const char* kQuoting =
    ":|\"|“|say|says|saying|tell|text|message|reply|write|note|remind|translate";
constexpr const char* kPadding =
    ",|.|!|'|’|s|t|the|a|an|my|our|it|its|that|this|is|oh|ok|okay|um|uh|er|well|just|actually|"
    "please|thanks|thank|you|sorry|one|in|on|at|to|for|of";
constexpr const char* kDismissive =
    "never|mind|nevermind|nvm|cancel|forget|stop|skip|drop|scratch|abort|nothing|leave|bother";
constexpr const char* kAroundDismissal = "no|nah|don|do|not|about|then|now|all";
constexpr const char* kHesitant = "hm|hmm|hmmm|hmmmm|um|umm|ummm|uh|uhh|uhm|erm|huh";
// Without their padding, so "don't" is "don".
constexpr const char* kStalling =
    "letmethink|letmesee|letmecheck|idonknow|idontknow|idonotknow|donknow|dontknow|dunno|idk|"
    "notsure|imnotsure|iamnotsure|noidea|ihavenoidea";

// The word after a negation that starts at `first`, or 0.
std::size_t after_negation(const Words& words, std::size_t first) {
  for (const auto& negation : kNegations) {
    std::size_t word = first;
    bool matches = true;
    for (const char* place : negation) {
      if (place == nullptr) break;
      matches = matches && words.is(word, place);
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
      if (words.is(word, kQuoting)) return found;
      const std::size_t verb = starts_command ? after_negation(words, word) : 0;
      if (verb != 0 && !words.is(verb, kNotForbidding)) found.push_back(clause);
      starts_command = ends_sentence(words, word) || words.is(word, "and|but") ||
                       (starts_command && words.is(word, kLeadIn));
    }
  }
  return found;
}

bool is_dismissal(const Words& words) {
  bool dismisses = false;
  for (std::size_t word = 0; word < words.size(); ++word) {
    if (words.is(word, kDismissive)) {
      dismisses = true;
    } else if (!is_padding(words, word) && !words.is(word, kAroundDismissal)) {
      return false;
    }
  }
  return dismisses;
}

bool is_hesitation(const Words& words) {
  std::string said;
  for (std::size_t word = 0; word < words.size(); ++word) {
    if (!is_padding(words, word) && !words.is(word, kHesitant) && !words.is(word, "?|…")) {
      said += words[word];
    }
  }
  return said.empty() ? words.has(kHesitant) : index_in(kStalling, said) >= 0;
}

std::optional<bool> yes_or_no(const Words& words) {
  std::optional<bool> answer;
  for (std::size_t word = 0; word < words.size(); ++word) {
    if (is_padding(words, word)) continue;
    const bool is_yes = words.is(word, "yes|y|yeah|yep|yup|sure");
    if (answer == !is_yes || (!is_yes && !words.is(word, "no|n|nope|nah"))) return std::nullopt;
    answer = is_yes;
  }
  return answer;
}

bool is_padding(const Words& words, std::size_t word) {
  return words.is(word, kPadding);
}

bool switches(const Words& words, std::size_t word, bool on) {
  return words.is(word, on ? "enable|activate" : "off|disable|deactivate");
}

}  // namespace offhand::english
