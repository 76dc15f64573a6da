#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "contract/request.h"
#include "text/tokenizer.h"

namespace offhand::decide {

// A request in the tokens that Kev was trained on. Each text is tokenized by itself:
//   <|fim_prefix|> state
//   <|fim_middle|> instructions <|box_start|> option <|box_end|> ... <|fim_suffix|>
class KevPrompt {
 public:
  // One question, which follows the state.
  struct Branch {
    std::vector<TokenId> tokens;
    std::vector<std::size_t> ends;  // The index of each option's last token.
  };

  // Throws `bad_model` if the tokenizer lacks a delimiter.
  explicit KevPrompt(const text::Tokenizer& tokenizer);

  [[nodiscard]] std::vector<TokenId> state(const contract::EvaluateRequest& request) const;
  [[nodiscard]] Branch branch(const contract::Question& question) const;

 private:
  [[nodiscard]] TokenId delimiter(const std::string& spelling) const;
  void append(std::vector<TokenId>& tokens, TokenId start, std::string_view text,
              const std::string& pointer) const;

  const text::Tokenizer& tokenizer_;
  TokenId state_start_, question_start_, option_start_, option_end_, question_end_;
};

}  // namespace offhand::decide
