#pragma once

#include <optional>
#include <string>
#include <vector>

#include "contract/request.h"
#include "decode/generation.h"
#include "model/component.h"
#include "model/job.h"

namespace offhand::model {

// The generate task, on one component.
class TextGenerator {
 public:
  static constexpr std::size_t kDefaultMaxTokens = 256;

  // `chat_end` is the spelling of the token that ends a turn, or empty.
  TextGenerator(const Component& component, nn::Workspace& workspace, std::string_view chat_end);

  [[nodiscard]] const Component& component() const { return component_; }
  [[nodiscard]] arch::Generator& generator() const { return *component_.network().generator(); }

  [[nodiscard]] const arch::Tokens& end_tokens() const { return end_tokens_; }
  // Whoever uses the generator holds a ticket.
  Turns& turns() { return turns_; }

  // Builds the token trie if it is not there yet.
  const grammar::Vocabulary& vocabulary();

  // Options that know only how this tokenizer splits forced text.
  [[nodiscard]] decode::GenerationOptions greedy_options() const;

  // `context` and `status` must outlive the job.
  Job generate(contract::GenerateRequest request, const JobContext& context, JobStatus& status);

 private:
  struct Prompt {
    arch::Tokens tokens;
    std::optional<std::size_t> pinned;  // Only under a sliding window.
  };

  Task<Prompt> tokenize(const contract::GenerateRequest& request, const JobContext& context) const;
  [[nodiscard]] std::size_t budget(const contract::GenerateRequest& request,
                                   const Prompt& prompt) const;
  [[nodiscard]] decode::GenerationOptions options(const contract::GenerateRequest& request,
                                                  const Prompt& prompt) const;

  const Component& component_;
  nn::Workspace& workspace_;
  arch::Tokens end_tokens_;
  std::optional<grammar::Vocabulary> vocabulary_;
  Turns turns_;
};

}  // namespace offhand::model
