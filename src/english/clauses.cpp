#include "english/clauses.h"

#include <algorithm>

namespace offhand::english {
namespace {

// In words. A shorter stretch joins the next, and a longer one is parted so that it can be
// embedded.
constexpr std::size_t kShortestClause = 2;
constexpr std::size_t kLongestClause = 64;

}  // namespace

bool ends_sentence(const Words& words, std::size_t word) {
  if (word + 1 == words.size()) return true;
  const std::string_view gap =
      words.text().substr(words.end(word), words.begin(word + 1) - words.end(word));
  return gap.find('\n') != std::string_view::npos || (!gap.empty() && words.is(word, ".|?|!|;"));
}

bool is_conjunction(const Words& words, std::size_t word) {
  return words.is(word, "and|then|also|but|plus");
}

std::vector<Range> split_clauses(const Words& words) {
  std::vector<Range> clauses;
  std::size_t begin = 0;
  for (std::size_t word = 0; word < words.size(); ++word) {
    const bool is_comma = words.is(word, ",") && word + 1 < words.size() && !words.joined(word + 1);
    const bool is_joint = is_comma || is_conjunction(words, word);
    if (!is_joint && !ends_sentence(words, word) && word - begin < kLongestClause) continue;
    if (word - begin >= kShortestClause || (word + 1 == words.size() && clauses.empty())) {
      clauses.push_back({begin, word + 1});
      begin = word + 1;
    } else if (word + 1 == words.size()) {
      clauses.push_back({begin, word + 1});
    }
  }
  return clauses;
}

bool are_in_series(Range first, Range second, const Words& words) {
  std::size_t others = 0;
  for (std::size_t word = first.end; word < second.begin && others < 2; ++word) {
    others += words.is(word, ",|and|or|then|$|%|'|\"") ? 0 : 1;
  }
  const bool has_unit =
      second.end < words.size() && words.text_of(first.end) == words.text_of(second.end);
  const bool is_joined =
      first.end < second.begin && words.is(second.begin - 1, ",|and|or|then|$|'|\"");
  return is_joined && others <= (has_unit ? 1U : 0U);
}

float echoes(Range first, Range second, const Words& words) {
  const auto same = [&](std::size_t a, std::size_t b) {
    const bool is_same = std::max(a, b) < words.size() && words.text_of(a) == words.text_of(b);
    return is_same && !words.is(a, ",|and|.") ? 1.0F : 0.0F;
  };
  return same(first.begin - 1, second.begin - 1) + same(first.end, second.end);
}

bool distributes(const Words& words, Range between) {
  return words.has("both|each", between.begin, between.end);
}

}  // namespace offhand::english
