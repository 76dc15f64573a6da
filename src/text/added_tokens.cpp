#include "text/added_tokens.h"

#include "text/unicode.h"

namespace offhand::text {
namespace {

// Files mark some of their control tokens as not special, only so that decoding keeps them. Their
// brackets tell them from added words and runs of spaces, which any text may hold.
TokenKind kind_of(std::string_view content, bool special) {
  if (special) return TokenKind::special;
  const bool bracketed = (content.starts_with('<') && content.ends_with('>')) ||
                         (content.starts_with('[') && content.ends_with(']'));
  return bracketed ? TokenKind::markup : TokenKind::added_word;
}

}  // namespace

void AddedTokenFinder::add(CharacterSpan content, Entry entry) {
  std::u32string codes;
  for (const Character& character : content) codes += character.code;
  starts_[codes[0] % starts_.size()] = true;
  entries_.emplace(std::move(codes), entry);
}

void AddedTokenFinder::split(CharacterSpan text, const std::vector<bool>& trusted,
                             std::vector<Token>& tokens,
                             const std::function<void(CharacterSpan)>& on_text) const {
  std::size_t done = 0;
  for (std::size_t at = 0; at < text.size() && !entries_.empty();) {
    const bool may_start = starts_[text[at].code % starts_.size()];
    const auto [entry, length] = may_start ? match_at_start(text.subspan(at), trusted) : Match{};
    if (entry == nullptr) {
      ++at;
      continue;
    }
    std::size_t end = at + length;
    while (entry->takes_space_before && at > done && is_whitespace(text[at - 1].code)) --at;
    while (entry->takes_space_after && end < text.size() && is_whitespace(text[end].code)) ++end;
    if (at > done) on_text(text.subspan(done, at - done));
    tokens.push_back({entry->id, text[at].begin, text[end - 1].end});
    at = done = end;
  }
  if (done < text.size()) on_text(text.subspan(done));
}

AddedTokenFinder::Match AddedTokenFinder::match_at_start(CharacterSpan text,
                                                         const std::vector<bool>& trusted) const {
  Match longest;
  std::u32string prefix;
  bool all_trusted = true;
  for (const Character& character : text) {
    prefix += character.code;
    const auto next = entries_.lower_bound(prefix);
    if (next == entries_.end() || !next->first.starts_with(prefix)) break;
    all_trusted = all_trusted && trusted[character.begin] && trusted[character.end - 1];
    if (next->first.size() == prefix.size() && (all_trusted || !next->second.control)) {
      longest = {&next->second, prefix.size()};
    }
  }
  return longest;
}

AddedTokens::AddedTokens(JsonView list, const Normalizer& normalizer, Lexicon& lexicon) {
  if (list.is_null()) return;
  list.for_each_item([&](JsonView item) {
    const JsonFields token(item);
    const std::string content = token["content"].string();
    if (content.empty()) return;
    if (token["single_word"].boolean_or(false)) {
      throw unsupported_tokenizer("an added token with single_word");
    }
    const bool special = token["special"].boolean_or(false);
    const TokenKind kind = kind_of(content, special);
    const bool control = kind != TokenKind::added_word;
    const std::optional<TokenId> known = lexicon.find(content);
    const TokenId id = known ? *known : token["id"].whole_number();
    if (!known) lexicon.add(id, content, kind);
    if (control) lexicon.set_kind(id, kind);

    const AddedTokenFinder::Entry entry{id, control, token["lstrip"].boolean_or(false),
                                        token["rstrip"].boolean_or(false)};
    const Characters characters = to_characters(content);
    if (token["normalized"].boolean_or(!special)) {
      normalized.add(normalizer.normalize(characters), entry);
    } else {
      raw.add(characters, entry);
    }
  });
}

}  // namespace offhand::text
