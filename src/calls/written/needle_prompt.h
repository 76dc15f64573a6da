#pragma once

#include <span>
#include <string>

#include "arch/network.h"
#include "calls/written/reply_grammar.h"
#include "contract/call.h"
#include "text/tokenizer.h"

namespace offhand::written {

// The text that Needle was trained on. Only our own markers become control tokens.
class NeedlePrompt {
 public:
  struct Encoded {
    arch::Tokens tokens;
    std::size_t pinned = 0;  // The system turn and the tools.
  };

  // Throws `bad_model` if the tokenizer lacks a marker.
  NeedlePrompt(const text::Tokenizer& tokenizer, std::size_t version);

  // As an item of the list of tools.
  [[nodiscard]] std::string describe(const ShownTool& tool) const;
  // A text alone, for the retrieval head.
  [[nodiscard]] arch::Tokens encode_plain(std::string_view text) const;
  // The calls that `follows` has pending, if it is given, come first as a turn of their own.
  [[nodiscard]] Encoded encode(std::span<const ShownTool> tools, const Moment& now,
                               std::string_view query,
                               const contract::CallRequest* follows = nullptr) const;

  const TokenId think, end_think, call, end_call, end_turn;

 private:
  [[nodiscard]] std::string compact(const Json& value) const;

  const text::Tokenizer& tokenizer_;
  TokenId end_tools_;
  bool escapes_;  // Needle 2 reads JSON in ASCII.
};

}  // namespace offhand::written
