#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "calls/written/written.h"
#include "model/text_generator.h"
#include "model/text_window.h"

namespace offhand::written {

// One reply of a generator: forced tokens, and its own likeliest ones between
// them. It holds a place in the generator's queue.
class ReplyDecoder {
 public:
  // The most tokens of a reply are this many and one for each byte of the input.
  static constexpr std::size_t kReplyTokens = 512;

  ReplyDecoder(model::TextGenerator& text_generator, nn::Workspace& workspace);

  // Throws `ineligible`, about `pointer`, if the prompt leaves no room for a reply.
  void admit(arch::Tokens prompt, std::size_t input_bytes, const std::string& pointer);
  // Other jobs use the generator until this ends.
  Task<> wait(model::JobStatus& status);
  Task<> read_prompt();

  void put(std::span<const TokenId> tokens);
  // Feeds the model what it has not seen yet.
  Task<> settle();
  // The next token's probabilities, over the whole vocabulary.
  Task<arch::Floats> probabilities();
  // Free text of up to `most` tokens, and half of the room, until it would write one of `ends`.
  Task<> write_text(std::size_t most, arch::Tokens ends);
  // A JSON value. Nothing if none fits in the room.
  Task<std::optional<Written>> write(grammar::Grammar grammar);

  // The room ended something that the model would have gone on with.
  [[nodiscard]] bool ran_out() const { return ran_out_; }
  // The last value was followed by a line break.
  [[nodiscard]] bool ended_line() const { return ended_line_; }
  [[nodiscard]] std::size_t room() const { return room_; }
  [[nodiscard]] Json usage() const { return model::usage_json(prompt_.size(), written_); }

 private:
  [[nodiscard]] decode::GenerationOptions options(std::size_t most, arch::Tokens ends) const;
  Task<decode::GenerationResult> run(decode::Generation& generation);

  model::TextGenerator& text_generator_;
  model::Turns::Ticket ticket_;
  model::TextWindow window_;
  arch::Tokens prompt_;
  arch::Tokens unfed_;
  std::size_t room_ = 0;
  std::size_t written_ = 0;
  bool ran_out_ = false;
  bool ended_line_ = false;
};

// The ids of a text, with no template's tokens around them.
arch::Tokens encode(const text::Tokenizer& tokenizer, std::span<const text::Piece> pieces);

}  // namespace offhand::written
