#include "calls/pointer/input.h"

#include <algorithm>

#include "model/eligibility.h"

namespace offhand::pointer {
namespace {

constexpr std::size_t kOverlap = 48;

// `frame` goes before the first line, if there is one. The tokenizer would drop the breaks.
void add_lines(std::vector<text::Token>& tokens, std::string_view text, Range bytes,
               std::vector<text::Token> frame, const text::Tokenizer& tokenizer) {
  const std::vector<text::Token> line_break = tokenizer.encode("|");
  for (std::size_t at = bytes.begin; at < bytes.end;) {
    const std::size_t end = std::min(text.find('\n', at), bytes.end);
    const std::string_view line = text.substr(at, end - at);
    const auto start = static_cast<std::uint32_t>(at);
    at = end + 1;
    if (line.find_first_not_of(" \t\r") == line.npos) continue;
    for (const text::Token& token : frame) tokens.push_back({token.id, start, start});
    for (const text::Token& token : tokenizer.encode(line)) {
      tokens.push_back({token.id, start + token.begin, start + token.end});
    }
    frame = line_break;
  }
}

}  // namespace

Task<Input> Input::of(const forms::Transcript& said, const Conventions& conventions,
                      std::string_view pointer) {
  forms::Readings readings = co_await forms::Readings::of(said.text, conventions);
  Words words(said.text, Words::Split::spans);
  std::vector<Range> clauses = english::split_clauses(words);
  co_await Pause{};
  co_return Input{said,
                  std::string(pointer),
                  std::move(words),
                  std::move(clauses),
                  std::move(readings),
                  layout::find_keyed(said.text),
                  layout::find_tick_boxes(said.text),
                  layout::find_history(said.text)};
}

std::vector<text::Token> tokens_of(const forms::Transcript& said, const model::Component& base) {
  const text::Tokenizer& tokenizer = base.tokenizer();
  if (!is_reader(base)) return tokenizer.encode(said.text);
  std::vector<text::Token> tokens;
  for (const auto& [bytes, is_assistant] : said.earlier) {
    add_lines(tokens, said.text, bytes, tokenizer.encode(is_assistant ? "Assistant:" : "User:"),
              tokenizer);
  }
  std::vector<text::Token> frame;
  if (!said.earlier.empty()) {
    // No text can give the separator, so no earlier turn can pose as the request.
    frame = tokenizer.encode("Now:");
    frame.insert(frame.begin(), {tokenizer.wrap(frame).back(), 0, 0});
  }
  add_lines(tokens, said.text, {said.query_start, said.text.size()}, std::move(frame), tokenizer);
  return tokens;
}

std::vector<Range> windows_over(std::size_t tokens, std::size_t most) {
  if (tokens <= most) return {{0, tokens}};
  const std::size_t size = most - kOverlap;
  const std::size_t count = kernels::divide_up(tokens - kOverlap, size - kOverlap);
  std::vector<Range> windows;
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t begin = i * (tokens - size) / (count - 1);
    windows.push_back({begin, begin + size});
  }
  return windows;
}

void Work::plan(std::size_t tokens, const std::string& pointer) {
  planned_ += tokens;
  if (planned_ <= kMaxWork) return;
  throw model::refusal("too_much_work",
                       "Reading this text beside its schemas takes at least " +
                           std::to_string(planned_) + " tokens, and a request may take " +
                           std::to_string(kMaxWork) +
                           ". Split the text, or ask for fewer fields at a time.",
                       pointer)
      .with("work", planned_)
      .with("work_limit", kMaxWork);
}

}  // namespace offhand::pointer
