#include <doctest/doctest.h>

#include <random>
#include <string>
#include <vector>

#include "base/error.h"
#include "calls/forms/remote.h"
#include "calls/forms/response.h"
#include "grammar/machine.h"

namespace offhand::forms {
namespace {

const std::string kOrder =
    R"({"type": "object", "required": ["kind", "name", "note", "size", "address"],
  "properties": {"kind": {"const": "order"}, "name": {"type": "string"}, "note": {"type": ["string", "null"]},
    "size": {"type": "integer", "default": 1},
    "address": {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
    "gift": {"type": "object", "properties": {"to": {"type": "string"}}},
    "tags": {"type": "array", "items": {"type": "string"}, "uniqueItems": true, "minItems": 2, "maxItems": 3},
    "items": {"type": "array", "maxItems": 2, "items": {"type": "object", "required": ["sku", "qty"],
      "properties": {"sku": {"type": "string"}, "qty": {"type": "integer", "minimum": 1},
        "extras": {"type": "array", "items": {"type": "object", "properties": {"n": {"type": "string"}}}}}}}}})";

const std::string kShape = R"({"oneOf": [
  {"type": "object", "properties": {"type": {"const": "circle"}, "radius": {"type": "number"}},
   "required": ["type", "radius"], "additionalProperties": false},
  {"type": "object", "properties": {"type": {"const": "box"}, "w": {"type": "number"}, "h": {"type": "number"}},
   "required": ["type", "w", "h"], "additionalProperties": false}]})";

const std::string kRules = R"({"type": "object", "minProperties": 1, "maxProperties": 3,
  "properties": {"a": {"type": "string"}, "b": {"type": "integer"}, "c": {"type": "boolean"},
    "pair": {"type": "array", "prefixItems": [{"type": "string"}, {"type": "integer"}], "items": false}},
  "dependentRequired": {"a": ["b"]},
  "if": {"properties": {"c": {"const": true}}, "required": ["c"]},
  "then": {"properties": {"b": {"maximum": 1}}}})";

struct Choice {
  std::string name;
  Json value;
  float confidence = 0.9F;
  std::size_t item = 0;
};

// The value, each missing pointer, and each loss. A choice of null is unfit.
std::string built(const std::string& schema, const std::vector<Choice>& choices,
                  const Known& known = {}, const std::string& text = "") {
  const Form form = read_form(parse_json(schema), "/schema").finish();
  std::vector<Pick> picks;
  for (const Choice& choice : choices) {
    std::size_t slot = 0;
    while (form.slots.at(slot).name != choice.name) ++slot;
    picks.push_back({slot,
                     choice.item,
                     {0, 0, choice.value},
                     choice.confidence,
                     false,
                     choice.value.is_null()});
  }
  const Record record = build_record(form, picks, text, known).finish();
  std::string outcome = record.value.dump();
  for (const std::string& pointer : record.missing) outcome += " ?" + pointer;
  for (const auto& [pointer, count, reason] : record.dropped) {
    outcome += " -" + std::to_string(count) + pointer + " ";
    outcome += Dropped::kReasons[static_cast<int>(reason)];
  }
  return outcome;
}

const Known kBasics{parse_json(R"({"name": "Al", "address": {"city": "Rome"}, "other": 1})"), {}};
const std::string kBasicsBuilt =
    R"({"kind":"order","name":"Al","note":null,"size":1,"address":{"city":"Rome"})";

contract::CallRequest ordering(const std::string& more = "") {
  return contract::parse_call(R"({"query": "🙂 for Al in Rome", "tools": [{"name": "ping"},
    {"name": "order", "parameters": )" +
                              kOrder + "}]" + more + "}")
      .finish();
}

template <class Action>
std::string reason_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.reason;
  }
  return "accepted";
}

}  // namespace

TEST_CASE("an unfit pick leaves its field missing, whatever else could fill it") {
  const Known defaults{parse_json(R"({"name": "Al", "address": {"city": "Rome"}, "size": 2})"), {}};
  for (const auto& [name, pointer] :
       {std::pair{"size", "/size"}, {"gift.to", "/gift/to"}, {"tags", "/tags"}}) {
    const std::string outcome =
        built(kOrder, {{"tags", "a"}, {"tags", "b"}, {name, nullptr}}, defaults);
    CHECK(outcome.substr(outcome.find(" ?") + 2) == pointer);
  }
}

TEST_CASE("what is absent is filled, left out or reported") {
  CHECK(built(kOrder, {}) == R"({"kind":"order","note":null,"size":1} ?/name ?/address/city)");
  CHECK(built(kOrder, {}, kBasics) == kBasicsBuilt + "}");
  CHECK(built(kOrder, {{"name", "Bo", 0.2F}, {"name", "Al"}},
              {parse_json(R"({"name": "Cy", "address": {"city": 3}})"), {}}) ==
        R"({"kind":"order","name":"Al","note":null,"size":1} ?/address/city)");
  CHECK(built(R"({"type": "object"})", {}) == "{}");
  CHECK(built(R"({"type": "array", "items": {"type": "string"}})", {}) == "[]");
}

TEST_CASE("lists lose their repeats and their least confident items") {
  CHECK(built(kOrder,
              {{"tags", "a"}, {"tags", "b", 0.1F}, {"tags", "a"}, {"tags", "c"}, {"tags", "d"}},
              kBasics) == kBasicsBuilt + R"(,"tags":["a","c","d"]} -1/tags too_many)");
  CHECK(built(kOrder, {{"tags", "a"}, {"tags", "b"}, {"tags", "a"}}, kBasics) ==
        kBasicsBuilt + R"(,"tags":["a","b"]})");
  CHECK(built(kOrder, {{"tags", "e"}, {"tags", "d"}, {"tags", "c"}, {"tags", "b"}, {"tags", "a"}},
              kBasics) == kBasicsBuilt + R"(,"tags":["e","d","c"]} -2/tags too_many)");
  CHECK(built(kOrder, {{"tags", "a"}}, kBasics) == kBasicsBuilt + "} -1/tags too_few");
}

TEST_CASE("what the schema rejects is reported, where the record has it") {
  CHECK(built(kOrder, {{"tags", "a"}, {"tags", 1}, {"tags", "b"}}, kBasics) ==
        kBasicsBuilt + R"(,"tags":["a","b"]} -1/tags invalid)");
  CHECK(built(kOrder, {{"items.qty", 0, 1, 0}, {"items.sku", "b", 1, 1}, {"items.qty", 0, 1, 1}},
              kBasics) ==
        kBasicsBuilt +
            R"(,"items":[{"sku":"b"}]} ?/items/0/qty -1/items/0/qty invalid -1/items invalid)");
  CHECK(built(kOrder, {{"gift.to", 1}}, kBasics) == kBasicsBuilt + "} -1/gift/to invalid");
  CHECK(built(R"({"type": "object", "required": ["a"],
    "properties": {"a": {"type": "array", "items": {"type": "string"}, "minItems": 2}}})",
              {{"a", "x"}}) == "{} ?/a -1/a too_few");
  CHECK(built(R"({"type": "object", "maxProperties": 1, "properties": {"a": {}, "b": {}}})",
              {{"a", "x"}, {"b", "y"}}) == R"({"a":"x"} -1/b too_many)");
  Known reply{parse_json(R"({"name": "Al", "address": {"city": "Rome"}, "tags": ["a"]})"), {}};
  reply.is_reply = true;
  CHECK(built(kOrder, {}, reply) == kBasicsBuilt + "} -1/tags too_few");
}

TEST_CASE("a loss caps the confidence, and stays with a pending call") {
  Record record{Json::object(), {"/name", "/tags"}};
  CHECK(!extract_response(record, 0.9F, {}).contains("dropped"));
  record.dropped = {{"/items", 2, Dropped::Reason::too_many},
                    {"/tags", 1, Dropped::Reason::too_few}};
  const Json extracted = extract_response(record, 0.9F, {});
  CHECK(extracted.at("dropped").at(0).dump() ==
        R"({"pointer":"/items","count":2,"reason":"too_many"})");
  CHECK(extracted.at("confidence") == 0.5);
  const Json response = call_response({{"order", record, 0.9F}, {"ping", {}, 0.75F}}, 0.75F, {});
  CHECK(response.at("confidence") == 0.5);
  CHECK(response.at("incomplete").at(0).at("confidence") == 0.5);
  CHECK(response.at("calls").at(0).at("confidence") == 0.75);

  const auto request = ordering(R"(, "pending": )" + response.at("incomplete").dump());
  CHECK(built(kOrder, {{"name", "Al"}, {"address.city", "Rome"}},
              known_for(request, 1, request.pending.data())) ==
        kBasicsBuilt + "} -2/items too_many");
}

TEST_CASE("ten thousand items are built, cut and taken up again") {
  const Form form =
      read_form(parse_json(R"({"type": "object", "properties": {"rows": {"type": "array",
    "maxItems": 6000, "items": {"type": "object", "additionalProperties": false,
    "properties": {"a": {"type": "integer"}, "b": {"type": "integer"}, "c": {"type": "integer"},
    "d": {"type": "integer"}, "e": {"type": "integer"}}}},
    "ids": {"type": "array", "items": {"type": "integer"}, "uniqueItems": true}}})"),
                "")
          .finish();
  std::vector<Pick> picks;
  picks.reserve(50000);
  for (std::size_t i = 0; i < 50000; ++i) picks.push_back({i % 5, i / 5, {0, 0, i / 5}});
  for (std::size_t i = 0; i < 20000; ++i) picks.push_back({5, 0, {0, 0, i / 2}});
  const Record record = build_record(form, picks, "", {}).finish();
  CHECK(record.value.at("ids").size() == 10000);
  CHECK(record.value.at("rows").back().at("e") == 5999);
  CHECK(record.dropped.at(0).count == 4000);
  CHECK(build_record(form, {}, "", {record.value, record.fields}).finish().fields.size() == 40000);
}

TEST_CASE("picks are grouped into items") {
  CHECK(
      built(kOrder,
            {{"items.sku", "b", 1, 5},
             {"items.sku", "a", 1, 2},
             {"items.qty", 3, 1, 2},
             {"items.extras.n", "x", 1, 2},
             {"items.extras.n", "y", 1, 2}},
            kBasics) ==
      kBasicsBuilt +
          R"(,"items":[{"sku":"a","qty":3,"extras":[{"n":"x"},{"n":"y"}]},{"sku":"b"}]} ?/items/1/qty)");
  Known pending = kBasics;
  pending.arguments["items"] = parse_json(R"([{"sku": "a", "qty": 3}, {"sku": "b"}])");
  CHECK(built(kOrder, {{"items.qty", 2, 1, 1}}, pending) ==
        kBasicsBuilt + R"(,"items":[{"sku":"a","qty":3},{"sku":"b","qty":2}]})");
}

TEST_CASE("rules across fields drop the weaker picks or ask for more") {
  CHECK(built(kShape, {{"radius", 2}, {"w", 3, 0.2F}}) ==
        R"({"type":"circle","radius":2} -1/w invalid)");
  CHECK(built(kShape, {{"type", "box"}, {"w", 3}}) == R"({"type":"box","w":3} ?/h)");
  CHECK(built(kRules, {{"a", "x"}}) == R"({"a":"x"} ?/b)");
  CHECK(built(kRules, {{"b", 5}, {"c", true, 0.4F}}) == R"({"b":5} -1/c invalid)");
  CHECK(built(kRules, {}) == "{} ?");
}

TEST_CASE("what no slot can fill comes from a literal in the text") {
  const std::string schema = R"({"required": ["a", "b"], "properties": {"a": {"type": "object"},
    "b": {"type": "array", "items": {"type": "array", "items": {"type": "number"}}}}})";
  CHECK(built(schema, {}, {}, "use [[1, 2], [3, 4e1]] (it's fine) and {'k': 'it\\'s', on: True}") ==
        R"({"a":{"k":"it's","on":true},"b":[[1,2],[3,40.0]]})");
  CHECK(built(schema, {}, {}, "points (1, 2) and (3, 4)") == R"({"b":[[1,2],[3,4]]} ?/a)");
}

TEST_CASE("a complete record is one that the grammar would write, whatever is picked") {
  const Json values = parse_json(R"(["a", "b", "c", "box", "circle", 0, 1, 2, 2.5, true, false])");
  std::mt19937 random(11);
  for (const std::string& schema : {kOrder, kShape, kRules}) {
    const Form form = read_form(parse_json(schema), "/schema").finish();
    const grammar::Grammar compiled = grammar::compile_schema(parse_json(schema)).finish();
    int complete = 0;
    for (int round = 0; round < 300; ++round) {
      std::vector<Pick> picks(random() % (4 * form.slots.size()));
      for (Pick& pick : picks) {
        pick = {random() % form.slots.size(),
                random() % 3,
                {0, 1, values[random() % values.size()]},
                static_cast<float>(random() % 100) / 100};
      }
      const Record record = build_record(form, picks, "x", kBasics).finish();
      for (const auto& field : record.fields.items())
        CHECK(record.value.contains(Json::json_pointer(field.key())));
      if (!record.missing.empty()) continue;
      ++complete;
      // The byte matcher shares no code with the validator that records are built with.
      grammar::Machine machine(*compiled, nullptr, {});
      CHECK_MESSAGE(machine.accepts(machine.step(machine.start(false), record.value.dump())),
                    record.value.dump());
    }
    CHECK(complete > 20);
  }
}

TEST_CASE("defaults are for any tool or for one, and a pending call comes before them") {
  const contract::CallRequest request = ordering(R"(,
    "defaults": {"name": "A", "size": 2, "note": "n", "order": {"size": 3}, "ping": {"note": "p"}},
    "pending": [{"name": "order", "arguments": {"name": "B"}, "fields": {"/name": {"confidence": 0.5, "span": [0, 1]}}}])");
  const Record record = build_record(read_form(parse_json(kOrder), "").finish(), {}, "",
                                     known_for(request, 1, request.pending.data()))
                            .finish();
  CHECK(record.value.dump() == R"({"kind":"order","name":"B","note":"n","size":3})");
  CHECK(record.fields.at("/name").dump() == R"({"confidence":0.5})");
}

TEST_CASE("a remote's calls are checked and put in our shape") {
  const auto checked = [](const std::string& calls, const std::string& more = "") {
    return check_calls(ordering(more), parse_json(calls), 1).finish();
  };
  CHECK(checked("[]").at("outcome") == "refused");
  CHECK(
      checked(R"([{"name": "ping", "arguments": ""},
    {"name": "order", "arguments": "{\"size\": 2.0, \"gift\": null, \"name\": \"Al\"}"}])")
          .dump() ==
      R"({"outcome":"incomplete","calls":[{"name":"ping","arguments":{},"confidence":1.0,"fields":{}}],)"
      R"("incomplete":[{"name":"order","arguments":{"kind":"order","name":"Al","note":null,"size":2.0},)"
      R"("missing":["/address/city"],"confidence":1.0,"fields":{"/name":{"confidence":1.0,"span":[7,9]},)"
      R"("/size":{"confidence":1.0}}}],"confidence":1.0,"usage":{}})");
  CHECK(checked(R"([{"name": "order", "arguments": {"address": {"city": "Rome"}, "own": 1}}])",
                R"(, "defaults": {"name": "Al", "other": 2})")
            .at("calls")
            .at(0)
            .at("arguments")
            .dump() == kBasicsBuilt + R"(,"own":1})");
  for (const char* arguments : {R"("{")", "[]", R"({"size": "2"})", R"({"tags": ["a", "a", "b"]})",
                                R"({"items": [{"qty": 0}]})"}) {
    CHECK(reason_of([&] {
            checked(std::string(R"([{"name": "order", "arguments": )") + arguments + "}]");
          }) == "bad_reply");
  }
  CHECK(reason_of([&] { checked(R"([{"name": "other"}])"); }) == "bad_reply");
}

TEST_CASE("a remote's record or text is checked in any key order") {
  const auto request =
      contract::parse_extract(R"({"text": "", "schema": )" + kShape + "}").finish();
  CHECK(check_record(request, R"({"radius": 1, "type": "circle"})", 1)
            .finish()
            .at("missing")
            .empty());
  CHECK(check_record(request, R"({"w": 1, "type": "box"})", 1).finish().at("missing").dump() ==
        R"(["/h"])");
  for (const char* reply : {R"({"w": 1, "radius": 1})", "null", "3"}) {
    CHECK(reason_of([&] { check_record(request, reply, 1).finish(); }) == "bad_reply");
  }
  const auto generating = [](const std::string& constraint) {
    return contract::parse_generate(R"({"prompt": "p", )" + constraint + "}").finish();
  };
  CHECK(check_text(generating(R"("schema": )" + kShape), R"( {"radius": 1, "type": "circle"})")
            .finish()
            .at("value")
            .size() == 2);
  CHECK(reason_of([&] {
          check_text(generating(R"("schema": )" + kShape), R"({"type": "circle"})").finish();
        }) == "bad_reply");
  CHECK(check_text(generating(R"("regex": "a+")"), "aa").finish().empty());
  CHECK(reason_of([&] { check_text(generating(R"("regex": "a+")"), "aab").finish(); }) ==
        "bad_reply");
}

}  // namespace offhand::forms
