#include "tests/engine/grammar/expect.h"

using namespace offhand::grammar;
using namespace offhand::grammar::testing;

TEST_CASE("only JSON is written, with bounded white space and digits") {
  expect(schema("{}"),
         {"null", "-1.5e-7", R"({"a": [1, true], "b":{}})", "{\n  \"a\": [\n\t\t1\n  ]\n}",
          R"("\n\u00e9\ud83d\ude00\/")"},
         {"", "01", "1.", "1e999", "[1,]", R"({"a":1,})", "[  1]", "[\n\n1]", "[\n     1]", "1 ",
          "1234567890123456789012", "\"\n\"", R"("\ud83d")", R"("\ude00")", R"("\x")",
          "\"\xC0\x80\"", "\"\xED\xA0\x80\"", "\"\xE6\xBC\"", "\"\xF4\x90\x80\x80\""});
}

TEST_CASE("no key is repeated, however it is spelled") {
  expect(schema(R"({"properties":{"a":{}}})"), {R"({"a":1,"ab":1,"":1,"é":{"é":1}})"},
         {R"({"a":1,"a":1})", R"({"b":1,"c":1,"b":1})", R"({"é":1,"\u00e9":1})", R"({"":1,"":1})"});
}

TEST_CASE("properties come in the schema's order, through allOf and $ref") {
  expect(schema(R"({"required":["c","a"],"allOf":[{"$ref":"#/$defs/base"}],
    "properties":{"b":{},"c":{}},"$defs":{"base":{"properties":{"a":{}}}}})"),
         {R"({"a":1,"b":1,"c":1})", R"({"a":1,"c":1,"z":1})"},
         {R"({"c":1,"a":1})", R"({"a":1,"b":1})"});
}

TEST_CASE("numeric bounds hold for the double that a reader gets") {
  expect(schema(R"({"type":"number","exclusiveMinimum":0,"exclusiveMaximum":1})"),
         {"0.5", "0.0000001", "0.9999999999999999"},
         {"0", "0.0", "1", "0.99999999999999999", "-0.5"});
  expect(schema(R"({"type":"integer","minimum":-15,"maximum":120})"), {"-15", "0", "99", "120"},
         {"-16", "121", "1000", "1.5", "-0"});
  expect(schema(R"({"minimum":1.5,"exclusiveMinimum":true,"maximum":1.75})"), {"1.51", "1.750"},
         {"1.5", "1.50", "1.751", "1"});
  expect(schema(R"({"multipleOf":0.01})"), {"19.99", "-3", "0.070"}, {"0.001", "19.995"});
  expect(schema(R"({"multipleOf":3600,"minimum":1})"), {"7200"}, {"0", "7201"});
}

TEST_CASE("lengths count characters") {
  expect(schema(R"({"minLength":2,"maxLength":2})"), {R"("漢😀")", R"("\n\ud83d\ude00")"},
         {R"("😀")", R"("abc")"});
}

TEST_CASE("formats") {
  expect(schema(R"({"format":"date"})"), {R"("2024-02-29")", R"("2000-02-29")"},
         {R"("2023-02-29")", R"("1900-02-29")", R"("2024-04-31")"});
  expect(schema(R"({"format":"ipv6"})"), {R"("::")", R"("1::2:3")", R"("::ffff:1.2.3.4")"},
         {R"("1::2::3")", R"("1:2:3:4:5:6:7")"});
  expect(schema(R"({"format":"colour","x-unknown":{"contains":1}})"), {R"("anything")"}, {});
}

TEST_CASE("uniqueItems") {
  expect(schema(R"({"uniqueItems":true,"items":{"enum":["a","1",1,null]}})"),
         {R"([1,"1","a",null])"}, {R"(["a",1,"a"])", "[1,1]", "[null,null]"});
  expect(schema(R"({"uniqueItems":true,"items":{"type":["string","number"]}})"),
         {R"(["a","ab",1,10,1.5])"}, {R"(["é","\u00e9"])", "[1,1.0]", "[0,-0]", "[10,1e1]"});
}

TEST_CASE("oneOf leaves out what two branches share") {
  expect(schema(R"({"oneOf":[{"type":"integer"},{"minimum":2}]})"), {"1", "2.5"},
         {"3", "3.0", "1.5", "2.00000000000000000001"});
  expect(
      schema(R"({"properties":{"a":{},"b":{}},"oneOf":[{"required":["a"]},{"required":["b"]}]})"),
      {R"({"a":1})", R"({"b":1})"}, {"{}", R"({"a":1,"b":1})"});
}

TEST_CASE("keys by pattern, name, count and dependency") {
  expect(schema(R"({"patternProperties":{"^x":{"type":"integer"},"y$":{"minimum":5}},
    "additionalProperties":false,"propertyNames":{"maxLength":2},"maxProperties":2})"),
         {R"({"xy":5,"x":0})"},
         {R"({"xy":4})", R"({"z":1})", R"({"xxx":1})", R"({"x":1,"xa":1,"xb":1})"});
  expect(schema(R"({"properties":{"a":{},"b":{}},"dependencies":{"a":["b"]}})"),
         {"{}", R"({"b":1})", R"({"a":1,"b":1})"}, {R"({"a":1})"});
}

TEST_CASE("references by pointer, id and anchor, and beside other keywords") {
  expect(schema(R"({"type":"array","items":{"$ref":"#"},"maxItems":2})"), {"[[[]],[]]"},
         {"[[1]]", "[[[],[],[]]]"});
  expect(schema(R"({"$id":"http://example.com/a/root","$ref":"../b/n#small","minimum":2,
    "$defs":{"n":{"$id":"/b/n","$defs":{"s":{"$anchor":"small","maximum":3}}}}})"),
         {"2", "3"}, {"1", "4"});
  expect(schema(R"({"type":"string","nullable":true})"), {"null"}, {"1"});
}

TEST_CASE("what cannot be enforced is refused by keyword and pointer") {
  CHECK(refusal_of(R"({"properties":{"a/b":{"contains":{}}}})") ==
        "unsupported_keyword at /schema/properties/a~1b/contains");
  CHECK(refusal_of(R"({"items":{"uniqueItems":true}})") ==
        "unsupported_keyword at /schema/items/uniqueItems");
  CHECK(refusal_of(R"({"pattern":"(a)\\1"})") == "unsupported_keyword at /schema/pattern");
  CHECK(refusal_of(R"({"$ref":"other.json"})") == "unsupported_keyword at /schema/$ref");
  CHECK(refusal_of(R"({"$ref":"#"})") == "unsupported_keyword at /schema/$ref");
  CHECK(refusal_of(R"({"type":"array","not":{"uniqueItems":true}})") ==
        "unsupported_keyword at /schema/not");
  CHECK(refusal_of("false") == "unsatisfiable at /schema");
  CHECK(refusal_of(R"({"type":"object","required":["a"],"properties":{"a":{"$ref":"#"}}})") ==
        "unsatisfiable at /schema");
}

TEST_CASE("a malformed schema is refused") {
  CHECK(refusal_of("[]") == "bad_schema at /schema");
  CHECK(refusal_of(R"({"type":"text"})") == "bad_schema at /schema/type");
  CHECK(refusal_of(R"({"items":{"maxLength":-1}})") == "bad_schema at /schema/items/maxLength");
  CHECK(refusal_of(R"({"properties":{"a":"string"}})") == "bad_schema at /schema/properties");
  CHECK(refusal_of(R"({"$ref":"#/$defs/lost"})") == "bad_schema at /schema/$ref");
  CHECK(refusal_of(R"({"multipleOf":0})") == "bad_schema at /schema/multipleOf");
}

TEST_CASE("large counts and lists are not unrolled") {
  const Grammar long_text = schema(R"({"maxLength":65536})");
  CHECK(accepts(long_text, '"' + std::string(65536, 'x') + '"'));
  CHECK(!accepts(long_text, '"' + std::string(65537, 'x') + '"'));
  expect(schema("{\"enum\":[" + numbered("\"v%\"", 5000) + "]}"), {"\"v4999\""}, {"\"v5000\""});
  const Grammar keys = schema(R"({"additionalProperties":false,"properties":{)" +
                              numbered(R"("k%":{"type":"integer"})", 50) + "}}");
  CHECK(accepts(keys, '{' + numbered("\"k%\":%", 50) + '}'));
  expect(keys, {"{}", R"({"k7":1,"k49":1})"}, {R"({"k50":1})"});
  expect(schema("{\"oneOf\":[" + numbered(R"({"const":"v%","title":"V"})", 250) + "]}"),
         {"\"v249\""}, {"1"});
}

TEST_CASE("both sides of the limits") {
  const auto with_properties = [](int count) {
    return refusal_of("{\"properties\":{" + numbered("\"k%\":{}", count) + "}}");
  };
  CHECK(with_properties(5000) == "no error");
  CHECK(with_properties(5001) == "too_complex at /schema/properties");
  const auto with_values = [](int count) {
    return refusal_of("{\"enum\":[" + numbered("\"%\"", count) + "]}");
  };
  CHECK(with_values(100'000) == "no error");
  CHECK(with_values(100'001) == "too_complex at /schema/enum");
  const auto nested = [](int depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  CHECK(accepts(schema("{}"), nested(64)));
  CHECK(!accepts(schema("{}"), nested(65)));
  CHECK(refusal_of("{\"allOf\":[" +
                   numbered(R"({"anyOf":[{"required":["a%"]},{"required":["b%"]}]})", 40) + "]}")
            .starts_with("too_complex at /schema/allOf/"));
  CHECK(refusal_of(R"({"type":"string","minLength":4000000000})") == "too_complex at /schema");
}

TEST_CASE("other keys can be left out where a schema does not ask for them") {
  const auto closed = [](const char* json) {
    return compile_schema(offhand::parse_json(json), "", OtherKeys::left_out).finish();
  };
  expect(closed(R"({"allOf": [{"properties": {"a": {}}}, {"properties": {"b": {}}}]})"),
         {R"({"a":1,"b":{"c":2}})"}, {R"({"a":1,"c":2})"});
  expect(
      closed(R"({"properties": {"a": {}}, "required": ["b"], "patternProperties": {"^x": true}})"),
      {R"({"b":1,"x1":2})"}, {R"({"b":1,"c":2})"});
  for (const char* open : {R"({"properties": {"a": {}}, "additionalProperties": {}})",
                           R"({"properties": {"a": {}}, "minProperties": 2})"}) {
    expect(closed(open), {R"({"a":1,"c":2})"}, {});
  }
}
