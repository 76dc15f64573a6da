#include "contract/content.h"
#include "contract/limits.h"
#include "support.h"

namespace offhand::contract {
namespace {

std::string bad_question(const std::string& question) {
  return bad_fields(parse_evaluate, asking(question));
}

std::string bad_generate(const std::string& fields) {
  return bad_fields(parse_generate, R"({"prompt": "Hi", )" + fields + "}");
}

TEST_CASE("each way of writing labels keeps the caller's order") {
  for (const std::string criteria :
       {R"({"10": "ten", "2": null, "__proto__": null})",
        R"([{"label": "10", "description": "ten"}, "2", {"label": "__proto__"}])"}) {
    const auto options = question_of(R"({"type": "choice", "criteria": )" + criteria + "}").options;
    REQUIRE(options.size() == 3);
    CHECK(options[0].label == "10");
    CHECK(options[0].description == "ten");
    CHECK(options[1].label == "2");
    CHECK(options[2].label == "__proto__");
    CHECK(options[2].description.empty());
  }
}

TEST_CASE("a noul's options are no and yes, and it needs something to judge") {
  const Question noul = question_of(R"({"type": "noul", "criteria": {"true": "Angry"}})");
  CHECK(noul.options[0].label == "no");
  CHECK(noul.options[1].description == "Angry");
  CHECK(bad_question(R"({"type": "noul"})") == "/questions/q/instructions");
  CHECK(bad_question(R"({"type": "noul", "instructions": " \u00a0", "criteria": {"true": {}}})") ==
        "/questions/q/instructions");
  CHECK(bad_question(R"({"type": "noul", "instructions": "Is it?", "criteria": {"yes": "x"}})") ==
        "/questions/q/criteria/yes");
}

TEST_CASE("one error names every bad field") {
  CHECK(bad_fields(parse_evaluate, R"({
    "id": [], "state": 5,
    "routing": {"allowRemote": true, "fallback": "no", "deadline_ms": -1, "escalate_below": 2},
    "questions": {
      "a/b": {"type": "choice", "criteria": ["x", "x", " ", 3, {"label": "y", "desc": "z"}]},
      "b": {"type": "score", "criteria": ["low", null, "low", ""]},
      "c": {"type": "boolean"},
      "d": null,
      "e": {"type": "choice", "options": ["x"]}}})") ==
        "/id /routing/allowRemote /routing/fallback /routing/deadline_ms /routing/escalate_below "
        "/state /questions/a~1b/criteria/1 /questions/a~1b/criteria/2 /questions/a~1b/criteria/3 "
        "/questions/a~1b/criteria/4/desc /questions/b/criteria/1 /questions/b/criteria/2 "
        "/questions/b/criteria/3 /questions/c/type /questions/d /questions/e/options "
        "/questions/e/criteria");
  CHECK(bad_fields(parse_evaluate, "{}") == "/state /questions");
  CHECK(error_of([] { parse_evaluate("null").finish(); }).code == ErrorCode::invalid_request);
}

TEST_CASE("other clients' fields pass, but not slips or misplaced options") {
  const auto with = [](const std::string& field) {
    return "{" + field + "," + asking(R"({"type": "choice", "criteria": ["a"]})").substr(1);
  };
  CHECK(bad_fields(parse_evaluate, with(R"("model": "jev-latest", "keep_alive": 5)")).empty());
  CHECK(bad_fields(parse_evaluate, with(R"("id": null, "routing": null, "uid": 1)")).empty());
  CHECK(bad_fields(parse_evaluate, with(R"("deadline_ms": 5)")) == "/deadline_ms");
  CHECK(bad_fields(parse_evaluate, with(R"("assets": {})")) == "/assets");
  const Error slip = error_of([&] { parse_evaluate(with(R"("ruoting": {})")).finish(); });
  CHECK(slip.fields.at(0).message == "Unknown field. Did you mean `routing`?");
}

TEST_CASE("routing is read, and by default allows nothing remote") {
  CHECK_FALSE(parse_embed(R"({"texts": [""]})").finish().routing.allow_any_remote);
  const Routing routing = parse_embed(R"({"texts": ["a"], "routing": {"primary": "kev",
    "fallback": false, "allow_remote": ["kev"], "deadline_ms": 250}})")
                              .finish()
                              .routing;
  CHECK(routing.primary.value() == "kev");
  CHECK_FALSE(routing.fallback);
  CHECK_FALSE(routing.allow_any_remote);
  CHECK(routing.allowed_remotes.at(0) == "kev");
  CHECK(routing.deadline_ms.value() == 250);
  CHECK(bad_generate(R"("routing": {"allow_remote": "kev"})") == "/routing/allow_remote");
  CHECK(bad_generate(R"("routing": {"fallback": "kev"})") == "/routing/fallback");
  const auto listed = parse_embed(R"({"texts": ["a"], "routing": {"fallback": ["kev"]}})").finish();
  CHECK(listed.routing.fallbacks.at(0) == "kev");
}

TEST_CASE("an example's answer is a label, a boolean or a level of its question") {
  const auto with = [](const std::string& question, const std::string& answer) {
    return "{" + question + R"(, "examples": [{"state": "x", "answer": )" + answer + "}]}";
  };
  const std::string choice = R"("type": "choice", "criteria": ["a", "b"])";
  const std::string score = R"("type": "score", "criteria": ["low", "high"])";
  const std::string noul = R"("type": "noul", "instructions": "Is it?")";
  CHECK(question_of(with(choice, R"("b")")).examples.at(0).answer == 1);
  CHECK(question_of(with(score, "1")).examples.at(0).answer == 1);
  CHECK(question_of(with(noul, "true")).examples.at(0).answer == 1);
  for (const std::string& bad : {with(choice, R"("c")"), with(choice, "0"), with(score, "2"),
                                 with(noul, R"("yes")"), with(noul, "null")}) {
    CHECK(bad_question(bad) == "/questions/q/examples/0/answer");
  }
  CHECK(bad_question("{" + choice + R"(, "examples": "x"})") == "/questions/q/examples");
  const auto with_both = question_of(with(choice + R"(, "head": {})", R"("a")"));
  CHECK(with_both.head.has_value());
  CHECK(with_both.examples.size() == 1);
}

TEST_CASE("both sides of each limit") {
  const auto options = [](const std::string& type, std::size_t count) {
    return bad_question(R"({"type": ")" + type + R"(", "criteria": )" + strings(count) + "}");
  };
  for (const std::size_t count : {1, 255}) CHECK(options("choice", count).empty());
  for (const std::size_t count : {0, 256}) CHECK_FALSE(options("choice", count).empty());
  for (const std::size_t count : {2, 255}) CHECK(options("score", count).empty());
  for (const std::size_t count : {1, 256}) CHECK_FALSE(options("score", count).empty());

  for (const std::size_t over : {0, 1}) {
    const std::string questions = repeated(kMaxQuestions + over, [](const std::string& id) {
      return '"' + id + R"(": {"type": "noul", "instructions": "Is it?"})";
    });
    CHECK(bad_fields(parse_evaluate, R"({"state": "", "questions": {)" + questions + "}}") ==
          (over ? "/questions" : ""));
    CHECK(bad_fields(parse_embed, R"({"texts": )" + strings(kMaxTexts + over) + "}") ==
          (over ? "/texts" : ""));
    const std::string extras = repeated(
        kMaxFields - 2 + over, [](const std::string& name) { return '"' + name + "\": 0"; });
    const std::string plain = asking(R"({"type": "choice", "criteria": ["a"]})");
    CHECK(error_of([&] { parse_evaluate("{" + extras + "," + plain.substr(1)).finish(); }).reason ==
          (over ? "bad_fields" : "accepted"));
    const std::size_t depth = kMaxContentDepth + over;
    CHECK(bad_question(R"({"type": "noul", "instructions": )" + std::string(depth, '[') + "1" +
                       std::string(depth, ']') + "}") == (over ? "/questions/q/instructions" : ""));
    CHECK(bad_question(R"({"type": "choice", "criteria": [")" +
                       std::string(kMaxNameBytes + over, 'x') + R"("]})") ==
          (over ? "/questions/q/criteria/0" : ""));
    const std::string padded = "{}" + std::string(kMaxRequestBytes - 2 + over, ' ');
    CHECK(error_of([&] { parse_request_text(padded).finish(); }).reason ==
          (over ? "too_large" : "accepted"));
  }
}

TEST_CASE("a flood of bad fields is counted, not listed") {
  const std::string numbers = repeated(3000, [](const std::string& i) { return i; });
  const Error error = error_of([&] { parse_embed("{\"texts\": [" + numbers + "]}").finish(); });
  CHECK(error.fields.size() == kMaxListedProblems);
  CHECK(error.counts.at(0).second == 3000);
  CHECK(std::string_view(error.what()).ends_with("And 2995 more."));
}

TEST_CASE("generate is greedy by default") {
  const GenerateRequest plain = parse_generate(R"({"prompt": "Hi"})").finish();
  CHECK(plain.temperature == 0);
  CHECK(plain.top_p == 1);
  CHECK_FALSE(plain.max_tokens.has_value());
  CHECK_FALSE(plain.seed.has_value());
  const GenerateRequest set =
      parse_generate(
          R"({"prompt": "", "stop": "\n", "seed": 4294967295, "max_tokens": 8.0, "min_p": 0.5})")
          .finish();
  CHECK(set.stop.at(0) == "\n");
  CHECK(set.seed.value() == 4294967295U);
  CHECK(set.max_tokens.value() == 8);
  CHECK(set.min_p == 0.5F);
  const GenerateRequest typed = parse_generate(R"({"prompt": "", "schema": false})").finish();
  CHECK(typed.schema.value().is_boolean());
}

TEST_CASE("generate refuses what it could not honour") {
  CHECK(bad_generate(R"("schema": {}, "stop": ["x"], "max_sentences": 2)") ==
        "/stop /max_sentences");
  CHECK(bad_generate(R"("regex": "a", "stop": "x")") == "/stop");
  CHECK(bad_generate(R"("schema": {}, "stop": [])").empty());
  CHECK(bad_generate(R"("schema": "object", "regex": "a")") == "/schema /regex");
  CHECK(bad_generate(R"("maxTokens": 5, "response_format": {})") == "/maxTokens /response_format");
  CHECK(bad_generate(R"("temperature": -1, "top_k": 1.5, "max_tokens": 0, "stop": [""])") ==
        "/temperature /top_k /max_tokens /stop/0");
  CHECK(bad_generate(R"("tools": [{}])") == "/tools");
  CHECK(bad_generate(R"("messages": [{"role": "user", "content": ""}])") == "/messages");
  CHECK(bad_fields(parse_generate, "{}") == "/messages");
  CHECK(bad_fields(parse_generate, R"({"messages": [{"role": "bot", "content": "x"},
    {"role": "user"}, {"role": "assistant", "content": null, "tool_calls": [{}]},
    {"role": "tool", "content": "7", "tool_call_id": "1"}]})") ==
        "/messages/0/role /messages/1/content");
}

TEST_CASE("JSON content is rendered as lines without braces") {
  CHECK(render_content("As it {is}").finish() == "As it {is}");
  CHECK(render_content(Json::object()).finish().empty());
  CHECK(render_content(parse_json(R"(["a", ["b", "c"]])")).finish() == "- a\n- b, c");
  CHECK(
      render_content(parse_json(R"({"subject": "Hi", "paid": false, "total": 9.5, "tags": [1, "b"],
    "to": {"name": "Ann", "phones": [], "fax": null}, "notes": ["a, b", "c"],
    "turns": [{"role": "user", "text": "Help"}, {"role": "agent"}]})"))
          .finish() ==
      "subject: Hi\npaid: false\ntotal: 9.5\ntags: 1, b\n"
      "to:\n  name: Ann\n  phones: (empty)\n  fax: null\n"
      "notes:\n  - a, b\n  - c\n"
      "turns:\n  - role: user\n    text: Help\n  - role: agent");
}

TEST_CASE("blank means Unicode space only") {
  CHECK(is_blank(" \t\n\u3000\u2003\u200B"));
  CHECK_FALSE(is_blank(" \u2014"));
  CHECK_FALSE(is_blank("\uD55C"));
}

}  // namespace
}  // namespace offhand::contract
