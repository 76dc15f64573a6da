#include "base/json.h"

#include <doctest/doctest.h>

#include <random>

#include "base/error.h"

using namespace offhand;

TEST_CASE("JSON keeps its keys in the order written") {
  const std::string text = R"({"b":[1,2.5,null,[],[[1]]],"10":{"z":true,"a":"é"},"2":{}})";
  CHECK(parse_json(text).dump() == text);
}

TEST_CASE("bad JSON is refused with its cause") {
  CHECK_THROWS_WITH_AS(parse_json(R"({"a":1,"a":2})"), doctest::Contains("\"a\" appears twice"),
                       Error);
  CHECK_THROWS_WITH_AS(parse_json("[1,]"), doctest::Contains("byte 4"), Error);
  CHECK_THROWS_WITH_AS(parse_model_json("<html>", "config.json"), doctest::Contains("config.json"),
                       Error);
}

TEST_CASE("damaged JSON is read as the library reads it") {
  const std::string seed =
      "\uFEFF"
      R"( {"a": [0, -0, 12, -7, 1.5e3, 2E-2, 18446744073709551615, 18446744073709551616, 1e308],)"
      R"( "b": {"c": [true, false, null, {}, []]},)"
      R"( "d": "é€😀 \" \\ \/ \b\f\n\r\t \u00e9 \u0000 \ud83d\ude00"} )";
  const std::string bytes = "\"\\,:[]{}-+.0189eEudD \n\x01\x80\x90\xA0\xBF\xC0\xE0\xED\xF0\xF4\xFF";
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  int valid = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string text = seed;
    for (int edits = round % 3; edits >= 0; --edits) {
      text.replace(random() % text.size(), random() % 3, random() % 2,
                   bytes[random() % bytes.size()]);
    }
    const Json expected = Json::parse(text, nullptr, false);
    INFO(text);
    try {
      const Json read = parse_json(text);
      REQUIRE(read.dump() == expected.dump());
      ++valid;
    } catch (const Error& error) {
      const bool repeats = std::string_view(error.what()).find("twice") != std::string_view::npos;
      REQUIRE((expected.is_discarded() || repeats));
    }
  }
  CHECK(valid > 500);
  CHECK(valid < 4500);
}

TEST_CASE("a scalar is written as the library writes it") {
  for (const Json& value :
       parse_json(R"([0, -3, 2.5, 1e21, 1e-7, -0.0, 3.0, true, null, "a\n"])")) {
    CHECK(json_text(value) == value.dump());
  }
}

TEST_CASE("an index finds the members of small and large objects") {
  for (const int size : {3, 300}) {
    Json object = Json::object();
    for (int i = 0; i < size; ++i) append_member(object, std::to_string(i), i);
    MemberIndex index;
    for (int i = 0; i < size; ++i) CHECK(*index.find(object, std::to_string(i)) == i);
    CHECK(index.find(object, "x") == nullptr);
    CHECK(index.find(object["1"], "1") == nullptr);
  }
}

TEST_CASE("nesting is accepted up to the limit and no further") {
  const auto nested = [](std::size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  CHECK(parse_json(nested(kMaxJsonDepth)).is_array());
  CHECK_THROWS_WITH_AS(parse_json(nested(kMaxJsonDepth + 1)), doctest::Contains("nests"), Error);
}

TEST_CASE("pointers escape slashes and tildes") {
  CHECK(child_pointer("/questions", "a/b~c") == "/questions/a~1b~0c");
}
