#include "contract/answer.h"

#include <cmath>
#include <vector>

#include "contract/reply.h"
#include "support.h"

namespace offhand::contract {
namespace {

using Distribution = std::vector<double>;

bool near(double value, double expected) {
  return std::abs(value - expected) < 2e-4;
}

bool near(const Json& value, double expected) {
  return near(value.get<double>(), expected);
}

const std::string kChoice = R"({"type": "choice", "criteria": ["b", "a", "c"]})";
const std::string kScore = R"({"type": "score", "criteria": ["low", {"is": "mid"}, "high"]})";
const std::string kNoul = R"({"type": "noul", "instructions": "Is it?"})";

Json checked(const std::string& question, const std::string& answer, const std::string& rest = "") {
  return check_reply(parse_evaluate(asking(question)).finish(),
                     R"({"answers": {"q": )" + answer + "}" + rest + "}");
}

std::string verdict(const std::string& question, const std::string& answer,
                    const std::string& rest = "") {
  return error_of([&] { checked(question, answer, rest); }).reason;
}

std::string choosing(const std::string& label, const std::string& probabilities) {
  return R"({"type": "choice", "choice": ")" + label + R"(", "probabilities": {)" + probabilities +
         "}}";
}

TEST_CASE("Peak and Spread give the published values") {
  CHECK(near(peak_confidence(Distribution{0.7, 0.2, 0.1}), 0.55));
  CHECK(near(peak_confidence(Distribution{0.94, 0.06, 0}), 0.91));
  CHECK(near(peak_confidence(Distribution{0.0125, 0.9781, 0.0093}), 0.9671));
  CHECK(peak_confidence(Distribution{1}) == 1);

  struct Example {
    Distribution probabilities;
    double score, spread;
  };
  for (const Example& example :
       {Example{{0.1, 0.2, 0.6, 0.1}, 1.7, 0.5}, Example{{0.5, 0, 0, 0.5}, 1.5, 0},
        Example{{0, 0.03, 0.97}, 1.97, 0.955},
        Example{{0.0249, 0.4136, 0.3985, 0.1629}, 1.6993, 0.2508},
        Example{{0.0023, 0.116, 0.6753, 0.2064}, 2.0858, 0.673}}) {
    CHECK(near(expected_level(example.probabilities), example.score));
    CHECK(near(spread_confidence(example.probabilities), example.spread));
  }
}

TEST_CASE("answers have System One's shape") {
  CHECK(answer_json(question_of(kChoice), Distribution{0, 0, 1}).dump() ==
        R"({"type":"choice","choice":"c","probabilities":{"b":0.0,"a":0.0,"c":1.0},)"
        R"("confidence":1.0})");
  CHECK(answer_json(question_of(kScore), Distribution{0, 1, 0}).dump() ==
        R"({"type":"score","score":1.0,"legend":{"0":"low","1":{"is":"mid"},"2":"high"},)"
        R"("probabilities":{"0":0.0,"1":1.0,"2":0.0},"confidence":1.0})");
  CHECK(answer_json(question_of(kNoul), Distribution{0.75, 0.25}).dump() ==
        R"({"type":"noul","noul":0.25,"confidence":0.5})");
}

TEST_CASE("a tie does not depend on the caller's order") {
  for (const std::string labels : {R"(["a", "b"])", R"(["b", "a"])"}) {
    const Question question = question_of(R"({"type": "choice", "criteria": )" + labels + "}");
    CHECK(answer_json(question, Distribution{0.5, 0.5})["choice"].dump() == R"("a")");
  }
}

TEST_CASE("a reply's confidence is recomputed, and its extras are dropped") {
  const Json reply = checked(kChoice, R"({"type": "choice", "choice": "a", "confidence": 0.8906,
    "probabilities": {"c": 0.0093, "a": 0.9781, "b": 0.0125}, "x_jev_confidence": 0})",
                             R"(, "model": "nimble", "usage": {"input_tokens": 7, "cost": 1})");
  CHECK(near(reply["answers"]["q"]["confidence"], 0.9672));
  CHECK(reply["answers"]["q"]["probabilities"].begin().key() == "b");
  CHECK(reply["answers"]["q"].size() == 4);
  CHECK(reply["usage"].dump() == R"({"input_tokens":7,"output_tokens":null})");
  const Json noul = checked(kNoul, R"({"type": "noul", "noul": 0.2, "confidence": 0.8})");
  CHECK(near(noul["answers"]["q"]["confidence"], 0.6));
}

TEST_CASE("rounding is allowed for, and no more") {
  const Json rounded = checked(kChoice, choosing("c", R"("a": 0.34, "b": 0.32, "c": 0.33)"));
  CHECK(rounded["answers"]["q"]["choice"].dump() == R"("c")");
  CHECK(near(rounded["answers"]["q"]["probabilities"]["c"], 1.0 / 3));
  CHECK(verdict(kChoice, choosing("a", R"("a": 0.5, "b": 0.3, "c": 0.1)")) == "bad_reply");
  CHECK(verdict(kChoice, choosing("a", R"("a": 0, "b": 0, "c": 0)")) == "bad_reply");
  CHECK(verdict(kChoice, choosing("b", R"("a": 0.6, "b": 0.3, "c": 0.1)")) == "bad_reply");

  // With many labels, a long tail rounds to nothing. It cannot round to more than 1.
  const std::string many = R"({"type": "choice", "criteria": )" + strings(100) + "}";
  const auto with_leaders = [](const std::string& share) {
    return choosing("0", repeated(100, [&](const std::string& i) {
                      return '"' + i + "\": " + (i == "0" || i == "1" ? share : "0");
                    }));
  };
  CHECK(verdict(many, with_leaders("0.42")) == "accepted");
  CHECK(verdict(many, with_leaders("0.58")) == "bad_reply");
}

TEST_CASE("a reply must answer what was asked") {
  for (const std::string& answer :
       {choosing("x", R"("a": 1, "b": 0, "c": 0)"), choosing("a", R"("a": 1, "b": 0)"),
        choosing("a", R"("a": 1, "b": 0, "x": 0)"), choosing("a", R"("a": 1, "b": 0, "b": 0)"),
        choosing("a", R"("a": 1, "b": 0, "c": 0, "x": 0)"),
        choosing("a", R"("a": 1.5, "b": -0.5, "c": 0)"),
        choosing("a", R"("a": "1", "b": 0, "c": 0)"), std::string(R"({"type": "noul", "noul": 1})"),
        std::string("null")}) {
    CAPTURE(answer);
    CHECK(verdict(kChoice, answer) == "bad_reply");
  }
  CHECK(verdict(kNoul, R"({"type": "noul", "noul": 1.2})") == "bad_reply");
  CHECK(verdict(kNoul, R"({"type": "noul", "noul": 1}, "other": {})") == "bad_reply");
  const std::string levels = R"({"type": "score", "probabilities": {"0": 0, "1": 0.03, "2": 0.97})";
  CHECK(verdict(kScore, levels + R"(, "score": 1.97})") == "accepted");
  CHECK(verdict(kScore, levels + R"(, "score": 2.97})") == "bad_reply");
  CHECK(verdict(kScore, levels + R"(, "score": 0.5})") == "bad_reply");
  for (const char* reply : {"<html>", "[]", "null", R"({"answers": []})"}) {
    const EvaluateRequest request = parse_evaluate(asking(kNoul)).finish();
    CHECK(error_of([&] { check_reply(request, reply); }).code == ErrorCode::backend_failed);
  }
}

TEST_CASE("an answer to a cut input is dropped") {
  const std::string yes = R"({"type": "noul", "noul": 1})";
  CHECK(verdict(kNoul, yes, R"(, "truncated": true)") == "truncated");
  CHECK(verdict(kNoul, yes, R"(, "usage": {"truncated": true})") == "truncated");
  CHECK(verdict(kNoul, yes, R"(, "usage": {"truncated_questions": ["q"]})") == "truncated");
  CHECK(verdict(kNoul, yes, R"(, "usage": {"truncated": false, "truncated_questions": []})") ==
        "accepted");
}

}  // namespace
}  // namespace offhand::contract
