#include <cmath>

#include "base/error.h"
#include "fake_model.h"
#include "text/unicode.h"

using namespace offhand;
using namespace offhand::test;
using decode::FinishReason;
using grammar::any_text;

namespace {

grammar::Grammar schema(std::string_view text) {
  return grammar::compile_schema(parse_json(text)).finish();
}

const char* const kRecord = R"({
  "type": "object", "required": ["name", "department", "approved"], "additionalProperties": false,
  "properties": {
    "name": {"type": "string", "maxLength": 6},
    "department": {"enum": ["billing", "shipping", "something else"]},
    "approved": {"type": "boolean"}
  }
})";

bool has_han(std::string_view text) {
  return std::ranges::any_of(text::decode_utf8(text),
                             [](char32_t code) { return text::script_of(code) == "Han"; });
}

}  // namespace

TEST_CASE("the text ends with the end token, the budget, a stop string or a sentence") {
  const Scorer model = insisting_on("Sing. The end.");
  auto options = options_for(50);
  const auto check_ending = [&](std::string_view text, FinishReason reason) {
    const auto result = generate(model, any_text(), options);
    CHECK(result.text == text);
    CHECK(result.finish_reason == reason);
  };
  check_ending("Sing. The end.", FinishReason::stop);
  options.limits = {{}, 2};
  check_ending("Sing. The end.", FinishReason::stop);
  options.limits = {{}, 1};
  check_ending("Sing.", FinishReason::max_sentences);
  options.limits = {{"g. Th"}, 0};
  check_ending("Sin", FinishReason::stop);
  options.matcher.max_tokens = 3;
  check_ending("Sing. T", FinishReason::length);
}

TEST_CASE("the budget never leaves half a character") {
  for (std::size_t budget = 1; budget < 9; ++budget) {
    const auto result = generate(insisting_on("😀😀😀", 1), any_text(), options_for(budget));
    CHECK(result.finish_reason == FinishReason::length);
    CHECK(text::decode_utf8(result.text).find(text::kReplacementCharacter) == std::u32string::npos);
    CHECK(result.text.starts_with("😀") == (budget >= 4));
  }
}

TEST_CASE("a slice writes at most one chosen token") {
  FakeModel model(insisting_on("abcdef"));
  std::string text;
  decode::Generation generation(any_text(), vocabulary(), options_for(50),
                                [&](std::string_view piece) { text += piece; });
  Task task = generation.run(model);
  for (std::size_t before = 0; !task.step(); before = text.size()) CHECK(text.size() <= before + 1);
  CHECK(task.result().text == "abcdef");
}

TEST_CASE("a seed repeats") {
  auto options = options_for(20);
  options.sampling = {.temperature = 1, .seed = 7};
  const std::string first = generate(babble, any_text(), options).text;
  CHECK(generate(babble, any_text(), options).text == first);
  options.sampling.seed = 8;
  CHECK(generate(babble, any_text(), options).text != first);
}

TEST_CASE("the penalty covers the prompt and the output, but not the end token") {
  const auto id = [](char letter) { return static_cast<TokenId>(letter) + 1; };
  const Scorer stuck = [&](const std::string&, TokenId token) {
    return token == kEnd ? 6.F : token >= id('a') && token <= id('c') ? 9.F : 0.F;
  };
  auto options = options_for(8);
  const auto looping = generate(stuck, any_text(), options);
  CHECK(looping.text == "aaaaaaaa");
  CHECK(looping.repeated_share == 0.8);
  options.sampling.repetition_penalty = 2;
  options.prompt = {id('b'), kEnd};
  CHECK(generate(stuck, any_text(), options).text == "ac");
}

TEST_CASE("batching and skipping rows save work and change nothing") {
  const grammar::Grammar record = schema(kRecord);
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    auto options = options_for(seed % 3 == 0 ? 56 : 120);
    options.sampling = {.repetition_penalty = 1.2, .temperature = seed % 4 * 0.6, .seed = seed};
    FakeModel fast(babble), plain(babble);
    const auto result = generate(fast, record, options);
    options.batch_tokens = options.skip_rows = false;
    CHECK(generate(plain, record, options).tokens == result.tokens);
    options.batch_tokens = options.skip_rows = options.surprisal = true;
    CHECK(generate(babble, record, options).tokens == result.tokens);

    CHECK(parse_json(result.text)["approved"].is_boolean());
    CHECK(result.forced_tokens > 10);
    CHECK(std::ranges::max(fast.batches) > 5);
    CHECK(std::ranges::max(plain.batches) == 1);
    CHECK(fast.rows < plain.rows);
  }
}

TEST_CASE("a document closes within the budget, or is refused at once") {
  const Scorer endless = insisting_on('"' + std::string(100, 'a'));
  const auto result = generate(endless, schema(R"({"type": "string"})"), options_for(6));
  CHECK(result.text == "\"aaaa\"");
  CHECK(result.finish_reason == FinishReason::length);
  CHECK_THROWS_AS(decode::Generation(schema(kRecord), vocabulary(), options_for(5), {}), Error);
}

TEST_CASE("surprisal is the model's own, whatever the sampler and the grammar do") {
  const Scorer likes_a = [](const std::string&, TokenId token) {
    return token == 'a' + 1 ? std::log(static_cast<float>(vocabulary().size() - 1)) : 0.F;
  };
  auto options = options_for(10);
  options.sampling = {.repetition_penalty = 3, .temperature = 0.1, .top_k = 1};
  const grammar::Grammar regex = grammar::compile_regex("[ab]z");
  CHECK_FALSE(generate(likes_a, regex, options).mean_surprisal);
  options.surprisal = true;
  const double expected = (std::log(2) + std::log(2 * (vocabulary().size() - 1))) / 2;
  CHECK(generate(likes_a, regex, options).mean_surprisal.value() == doctest::Approx(expected));
}

TEST_CASE("T5's leading space is no part of the text, also under a regex") {
  auto options = options_for(10);
  options.matcher.skip_leading_space = true;
  CHECK(generate(insisting_on(" yes no"), any_text(), options).text == "yes no");
  const auto result = generate(insisting_on(" yes"), grammar::compile_regex("yes|no"), options);
  CHECK(result.text == "yes");
  CHECK(result.tokens.size() == 1);
  CHECK(generate(babble, grammar::compile_regex(" a"), options).text == " a");
  CHECK(generate(babble, grammar::compile_regex("the"), options).text == "the");
}

TEST_CASE("a blocked script stays out, however hard the model tries") {
  struct Attempt {
    std::string target;
    bool in_json;
  };
  std::vector<Attempt> attempts;
  for (const std::string han : {"中", "a中", "㐀", "\uF900", "々", "\U00020000", "\U00030000"}) {
    attempts.push_back({han + han, false});
    attempts.push_back({"{\"" + han + "\":\"" + han + "\"}", true});
  }
  for (const std::string escape : {"\\u4e2d", "\\u4E2D", "\\u3400", "\\ud840\\udc00"}) {
    attempts.push_back({"{\"a\":\"" + escape + "\"}", true});
  }
  const grammar::Grammar object = schema(R"({"type": "object"})");
  for (const Attempt& attempt : attempts) {
    for (const std::size_t longest : {1, 2, 99}) {
      INFO(attempt.target, " in tokens of up to ", longest, " bytes");
      auto options = options_for(30);
      options.sampling = {.temperature = longest == 1 ? 0. : 50., .seed = longest};
      const auto read = [&] {
        const auto result = generate(insisting_on(attempt.target, longest),
                                     attempt.in_json ? object : any_text(), options);
        return attempt.in_json ? parse_json(result.text).dump() : result.text;
      };
      CHECK(has_han(read()));
      options.matcher.block_scripts = {"Han"};
      CHECK_FALSE(has_han(read()));
    }
  }
}

TEST_CASE("scripts that share bytes with a blocked one still pass") {
  auto options = options_for(60);
  options.matcher.block_scripts = {"Han"};
  for (const std::size_t longest : {1, 99}) {
    const std::string text = "한글 ㄱ ㉠ あ。 ䷀ 😀";
    CHECK(generate(insisting_on(text, longest), any_text(), options).text == text);
    const std::string json = '"' + text + "\\ud55c\"";
    CHECK(generate(insisting_on(json, longest), schema("true"), options).text == json);
  }
}
