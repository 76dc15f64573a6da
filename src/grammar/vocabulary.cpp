#include "grammar/vocabulary.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "text/unicode.h"

namespace offhand::grammar {
namespace {

constexpr std::size_t kMaxTrieNodes = (1U << 24) - 1;

// Its length in characters, or zero if it is not plain.
std::size_t plain_length(std::string_view token) {
  std::size_t characters = 0;
  for (std::size_t at = 0; at < token.size(); ++characters) {
    const text::Decoded character = text::decode_utf8(token, at);
    const bool is_broken = character.length != utf8_length(character.code);
    if (is_broken || !Vocabulary::is_plain(character.code)) return 0;
    at += character.length;
  }
  return characters;
}

// A token with the same bytes as the one before it gets a node of its own beside that one's.
std::vector<TrieNode> build_trie(const std::vector<std::string>& tokens,
                                 const std::vector<TokenId>& sorted) {
  std::vector<TrieNode> trie;
  std::vector<std::size_t> path;
  const auto close_below = [&](std::size_t depth) {
    for (; path.size() > depth; path.pop_back()) trie[path.back()].end = trie.size();
  };
  std::string_view previous;
  for (const TokenId token : sorted) {
    const std::string_view bytes = tokens[token];
    const std::size_t shared = std::ranges::mismatch(bytes, previous).in1 - bytes.begin();
    close_below(std::min(shared, bytes.size() - 1));
    while (path.size() < bytes.size()) {
      const auto byte = static_cast<std::uint8_t>(bytes[path.size()]);
      trie.push_back({byte, static_cast<std::uint16_t>(path.size()), TrieNode::kNoToken, 0});
      path.push_back(trie.size() - 1);
    }
    trie.back().token = token;
    if (trie.size() > kMaxTrieNodes) throw bad_model("The vocabulary is too large.");
    previous = bytes;
  }
  close_below(0);
  trie.shrink_to_fit();
  return trie;
}

}  // namespace

// The line separators are left out because a regular expression's dot does not match them.
bool Vocabulary::is_plain(char32_t character) {
  return character >= ' ' && character != '"' && character != '\\' && character != 0x2028 &&
         character != 0x2029;
}

Vocabulary::Vocabulary(std::vector<std::string> tokens) : tokens_(std::move(tokens)) {
  if (size() >= TrieNode::kNoToken) throw bad_model("The vocabulary is too large.");
  std::vector<TokenId> sorted;
  for (TokenId token = 0; token < size(); ++token) {
    if (tokens_[token].empty() || tokens_[token].size() > TrieNode::kMaxDepth) continue;
    sorted.push_back(token);
    longest_ = std::max(longest_, tokens_[token].size());
  }
  std::ranges::sort(sorted, {}, [&](TokenId token) { return bytes(token); });

  std::vector<TokenId> others;
  std::vector<std::vector<TokenId>> by_length(1);
  for (const TokenId token : sorted) {
    const std::size_t length = plain_length(tokens_[token]);
    if (length == 0) {
      others.push_back(token);
      continue;
    }
    by_length.resize(std::max(by_length.size(), length + 1));
    by_length[length].push_back(token);
  }
  TokenMask mask(size());
  for (std::size_t length = 0; length < by_length.size(); ++length) {
    if (length > 0 && by_length[length].empty()) continue;
    for (const TokenId token : by_length[length]) mask.add(token);
    plain_up_to_.push_back({length, mask});
  }

  trie_ = build_trie(tokens_, sorted);
  trie_without_plain_ = build_trie(tokens_, others);
  roots_.fill(kNoNode);
  for (std::uint32_t at = 0; at < trie_.size(); at = trie_[at].end) roots_[trie_[at].byte] = at;
}

const TokenMask& Vocabulary::plain_tokens(std::size_t max_characters) const {
  return (std::ranges::upper_bound(plain_up_to_, max_characters, {}, &Plain::length) - 1)->tokens;
}

bool Vocabulary::has_byte(std::uint8_t byte) const {
  return roots_[byte] != kNoNode && trie_[roots_[byte]].token != TrieNode::kNoToken;
}

std::uint32_t Vocabulary::child(std::uint32_t parent, std::uint8_t byte) const {
  if (parent == kNoNode) return roots_[byte];
  std::uint32_t found = kNoNode;
  for (std::uint32_t at = parent + 1; at < trie_[parent].end && trie_[at].byte <= byte;
       at = trie_[at].end) {
    if (trie_[at].byte == byte) found = at;
  }
  return found;
}

std::optional<std::vector<TokenId>> Vocabulary::spell(std::string_view text) const {
  struct Best {
    std::uint32_t count = ~0U;
    TokenId first = 0;
  };
  std::vector<Best> from(text.size() + 1);
  from.back().count = 0;
  for (std::size_t start = text.size(); start-- > 0;) {
    std::uint32_t node = kNoNode;
    for (std::size_t at = start; at < text.size(); ++at) {
      node = child(node, text[at]);
      if (node == kNoNode) break;
      const auto token = static_cast<TokenId>(trie_[node].token);
      if (token != TrieNode::kNoToken && from[at + 1].count < from[start].count) {
        from[start] = {from[at + 1].count + 1, token};
      }
    }
  }
  if (from[0].count == Best{}.count) return std::nullopt;
  std::vector<TokenId> tokens;
  for (std::size_t at = 0; at < text.size(); at += bytes(from[at].first).size()) {
    tokens.push_back(from[at].first);
  }
  return tokens;
}

std::string Vocabulary::continuations(std::string_view prefix) const {
  std::uint32_t node = kNoNode;
  for (const char byte : prefix) {
    node = child(node, byte);
    if (node == kNoNode) break;
  }
  std::string bytes;
  if (node == kNoNode) return bytes;
  for (std::uint32_t at = node + 1; at < trie_[node].end; at = trie_[at].end) {
    bytes += static_cast<char>(trie_[at].byte);
  }
  return bytes;
}

}  // namespace offhand::grammar
