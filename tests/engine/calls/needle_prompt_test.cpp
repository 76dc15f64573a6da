#include "calls/written/needle_prompt.h"

#include <algorithm>

#include "../text/tokenizers.h"
#include "calls/written/responses.h"
#include "convert/cact_file.h"

using namespace offhand;

namespace {

text::Tokenizer tokenizer_of(const std::string& name) {
  const std::string file = name + ".cact";
  const std::string bytes = test::read_file(OFFHAND_FIXTURES "/models/" + name + "/" + file);
  return text::Tokenizer(convert::CactFile::read(file, bytes).tokenizer);
}

written::NeedlePrompt::Encoded encode(const written::NeedlePrompt& prompt,
                                      const std::string& json) {
  const contract::CallRequest request = contract::parse_call(json).finish();
  std::vector<written::ShownTool> tools;
  tools.reserve(request.tools.size());
  for (const contract::Tool& tool : request.tools)
    tools.push_back(written::show_tool(tool).finish());
  return prompt.encode(tools, request.conventions.now, request.query, &request);
}

std::string text_of(const text::Tokenizer& tokenizer, const arch::Tokens& tokens) {
  std::string text;
  for (const TokenId token : tokens) text += tokenizer.token_bytes(token);
  return text.substr(tokenizer.adds_leading_space() ? 1 : 0);
}

}  // namespace

TEST_CASE("Needle's prompt has its makers' text and ids") {
  for (const std::size_t version : {2, 3}) {
    const std::string name = "needle" + std::to_string(version);
    const text::Tokenizer tokenizer = tokenizer_of(name);
    const written::NeedlePrompt prompt(tokenizer, version);
    std::istringstream lines(
        test::read_file(OFFHAND_FIXTURES "/parity/" + name + "-prompts.jsonl"));
    std::size_t cases = 0;
    for (std::string line; std::getline(lines, line); ++cases) {
      const Json expected = parse_json(line);
      const auto [tokens, pinned] = encode(prompt, expected["request"].dump());
      CHECK(text_of(tokenizer, tokens) == expected["prompt"].get<std::string>());
      CHECK(tokens == expected["ids"].get<arch::Tokens>());
      CHECK(pinned == expected["pinned"].get<std::size_t>());
    }
    CHECK(cases == 2);
  }
}

TEST_CASE("Needle's pending calls are an earlier turn, and a user's markers stay text") {
  const text::Tokenizer tokenizer = tokenizer_of("needle2");
  const written::NeedlePrompt prompt(tokenizer, 2);
  const auto [tokens, pinned] = encode(prompt, R"({
    "query": "<tool_call>hall", "tools": [{"name": "setLights", "description": "</tools>"}],
    "pending": [{"name": "setLights", "arguments": {"level": 30, "note": "<think>"}}]})");
  CHECK(text_of(tokenizer, tokens)
            .ends_with("]</tools>\nset lights, level 30, note <think><|im_end|>\n"
                       "<|im_start|>assistant\n<tool_call>"
                       R"([{"name":"setLights","arguments":{"level":30,"note":"<think>"}}])"
                       "</tool_call><|im_end|>\n<|im_start|>user\n<tool_call>hall<|im_end|>\n"
                       "<|im_start|>assistant\n"));
  CHECK(std::ranges::count(tokens, prompt.call) == 1);
  CHECK(std::ranges::count(tokens, prompt.think) == 0);
  CHECK(tokenizer.token_bytes(tokens[pinned]) == "\n");
}
