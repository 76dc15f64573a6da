#include "decide/tree_scorer.h"

#include <algorithm>

#include "decide/prompt_scorer.h"
#include "decide/shown_question.h"
#include "english/emoji.h"
#include "text/unicode.h"

namespace offhand::decide {
namespace {

using contract::QuestionType;

// A leaf cannot see its rivals, so a short list of them goes in the question.
struct Listing {
  const char* word;
  const char* separator;
  std::size_t most_bytes;
};
constexpr Listing kOptionListing = {"Options: ", ", ", 200};
constexpr Listing kScaleListing = {"Scale: ", " < ", 300};

std::string list_options(const contract::Question& shown) {
  const Listing& listing = shown.type == QuestionType::score ? kScaleListing : kOptionListing;
  std::string labels;
  for (const contract::Option& option : shown.options) {
    labels += (labels.empty() ? "" : listing.separator) + spoken(option.label);
    if (labels.size() > listing.most_bytes) return "";
  }
  return listing.word + labels;
}

}  // namespace

std::string for_reader(std::string_view text) {
  const std::string spelled = english::spell_emoji(text);
  const auto skip = [&](std::size_t at, bool spaces) {
    while (at < spelled.size()) {
      const auto [code, length] = text::decode_utf8(spelled, at);
      if (text::is_whitespace(code) != spaces) break;
      at += length;
    }
    return at;
  };
  std::string cleaned;
  for (std::size_t end = 0, word = 0; (word = skip(end, true)) < spelled.size();) {
    const std::string_view space(spelled.data() + end, word - end);
    if (end > 0) cleaned += space.find_first_of("\n\r") == space.npos ? space : " | ";
    end = skip(word, false);
    cleaned.append(spelled, word, end - word);
  }
  return cleaned;
}

BranchWords branch_words(const contract::Question& shown, bool may_list_options) {
  BranchWords words{shown.instructions, {}};
  if (shown.type == QuestionType::noul) {
    const std::string& no = shown.options[0].description;
    const std::string& yes = shown.options[1].description;
    words.leaves.push_back(yes.empty() ? "" : "Yes: " + yes);
    if (!no.empty()) words.leaves.push_back("No: " + no);
    return words;
  }
  if (shown.type == QuestionType::tags) {
    words.question += " Tag:";
  } else if (may_list_options) {
    words.question += ' ' + list_options(shown);
  }
  for (const contract::Option& option : shown.options) {
    words.leaves.push_back(option_text(shown, option));
  }
  return words;
}

arch::Floats option_scores(QuestionType type, arch::Floats leaf_scores) {
  if (type != QuestionType::noul) return leaf_scores;
  return {leaf_scores.size() > 1 ? leaf_scores[1] : 0, leaf_scores[0]};
}

std::size_t tokens_in_all(const Branch& branch) {
  std::size_t tokens = branch.tokens.size();
  for (const arch::Tokens& leaf : branch.leaves) tokens += leaf.size() + TreeScorer::kControlTokens;
  return tokens;
}

std::size_t longest_path(const Branch& branch) {
  const auto longest = std::ranges::max_element(branch.leaves, {}, &arch::Tokens::size);
  return branch.tokens.size() + longest->size() + TreeScorer::kControlTokens;
}

std::size_t TreeScorer::max_text_tokens() const {
  return std::max(max_tokens() / 2, kControlTokens) - kControlTokens;
}

std::size_t TreeScorer::room(const Branch& branch) const {
  const std::size_t taken = std::min(longest_path(branch) + kControlTokens, max_tokens());
  return std::min(max_text_tokens(), max_tokens() - taken);
}

arch::Tokens TreeScorer::tokenize(std::string_view text) const {
  arch::Tokens ids;
  for (const text::Token& token : component_.tokenizer().encode(for_reader(text))) {
    ids.push_back(token.id);
  }
  return ids;
}

Task<Branch> TreeScorer::tokenize(const BranchWords& words) const {
  Branch branch{tokenize(words.question), {}};
  for (const std::string& leaf : words.leaves) {
    branch.leaves.push_back(tokenize(leaf));
    co_await Pause{};
  }
  co_return branch;
}

Task<arch::Reader::Reading> TreeScorer::read(std::span<const TokenId> text,
                                             std::span<const Branch> branches) const {
  return reader().read(text, branches, &component_.adapted(model::Role::decisions)->adapter);
}

}  // namespace offhand::decide
