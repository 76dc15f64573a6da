#include "decide/tree_scorer.h"

#include <doctest/doctest.h>

#include "decide/shown_question.h"

using namespace offhand;

namespace {

// The question and then each leaf, as the reader's tokenizer gets them.
std::vector<std::string> words_of(const std::string& question) {
  const Json request = parse_json(R"({"state": "x", "questions": {"q": )" + question + "}}");
  const decide::BranchWords words = decide::branch_words(
      decide::as_shown(contract::parse_evaluate(request.dump()).finish().questions[0]));
  std::vector<std::string> all = {decide::for_reader(words.question)};
  for (const std::string& leaf : words.leaves) all.push_back(decide::for_reader(leaf));
  return all;
}

using Words = std::vector<std::string>;

}  // namespace

TEST_CASE("the reader gets emoji as words, and a bar for each run of line breaks") {
  CHECK((decide::for_reader("\n Hi, \r\n\n\tit broke😡\nagain \n") ==
         "Hi, | it broke (enraged face emoji) | again"));
  CHECK(decide::for_reader(" \n ").empty());
}

TEST_CASE("each type of question has the words that the adapters were trained on") {
  CHECK((words_of(R"({"type": "choice", "instructions": "Which?",
                      "criteria": {"lost_card": "It is gone", "fee": null}})") ==
         Words{"Which? Options: fee, lost card", "fee", "lost card: It is gone"}));
  CHECK((words_of(R"({"type": "score", "criteria": ["low", "high"]})") ==
         Words{"Scale: low < high", "low", "high"}));
  CHECK((words_of(R"({"type": "tags", "instructions": "Topics?", "criteria": ["b", "a"]})") ==
         Words{"Topics? Tag:", "a", "b"}));
  CHECK((words_of(R"({"type": "noul", "instructions": "Spam?"})") == Words{"Spam?", ""}));
  CHECK((words_of(R"({"type": "noul", "criteria": {"true": "Ads"}})") == Words{"", "Yes: Ads"}));
  CHECK((words_of(R"({"type": "noul", "criteria": {"false": "Ok"}})") == Words{"", "", "No: Ok"}));
}

TEST_CASE("options are listed up to 200 bytes, and levels up to 300") {
  const auto asked = [](const std::string& type, std::size_t bytes) {
    return words_of(R"({"type": ")" + type + R"(", "instructions": "Q", "criteria": ["a", ")" +
                    std::string(bytes, 'b') + "\"]}")[0];
  };
  CHECK(asked("choice", 197).starts_with("Q Options: a, b"));
  CHECK((asked("choice", 198) == "Q"));
  CHECK(asked("score", 296).starts_with("Q Scale: a < b"));
  CHECK((asked("score", 297) == "Q"));
}

TEST_CASE("a noul's yes is its first leaf, and its no is its second or 0") {
  const auto noul = contract::QuestionType::noul;
  CHECK((decide::option_scores(noul, {2}) == arch::Floats{0, 2}));
  CHECK((decide::option_scores(noul, {2, -1}) == arch::Floats{-1, 2}));
}
