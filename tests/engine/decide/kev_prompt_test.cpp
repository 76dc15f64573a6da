// The references are made by scripts/fixtures/kev.py.
#include "decide/readouts/kev_prompt.h"

#include "../text/tokenizers.h"
#include "decide/shown_question.h"

using namespace offhand;
using namespace offhand::test;

TEST_CASE("Kev's prompt has the reference's token ids") {
  std::istringstream lines(read_file(OFFHAND_FIXTURES "/parity/kev.jsonl"));
  std::size_t count = 0;
  for (std::string line; std::getline(lines, line); ++count) {
    const Json each = parse_json(line);
    const text::Tokenizer tokenizer(read_file(OFFHAND_FIXTURES "/models/" +
                                              each["base"].get<std::string>() + "/tokenizer.json"));
    const decide::KevPrompt prompt(tokenizer);
    const contract::EvaluateRequest request =
        contract::parse_evaluate(each["request"].dump()).finish();
    CHECK(Json(prompt.state(request)).dump() == each["state"].dump());
    for (const contract::Question& question : request.questions) {
      CHECK(Json(prompt.branch(decide::as_shown(question)).tokens).dump() ==
            each["branches"][question.id].dump());
    }
  }
  CHECK(count == 8);
}

TEST_CASE("Kev refuses a tokenizer without its delimiters") {
  CHECK_THROWS_WITH_AS(decide::KevPrompt(tokenizer(kQwen)), doctest::Contains("<|fim_prefix|>"),
                       Error);
}
