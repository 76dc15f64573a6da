#include <doctest/doctest.h>

#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "calls/forms/values.h"

namespace offhand::forms {
namespace {

Form form_of(const std::string& properties, const std::string& more = "") {
  return read_form(
             parse_json(R"({"type": "object", "properties": {)" + properties + "}" + more + "}"),
             "/schema")
      .finish();
}

// Each slot as "name:kind", then "[]" for a list, "#group" and "!" if it is required.
std::string outline(const Form& form) {
  constexpr const char* kKinds[] = {"text", "integer", "number", "date", "time", "date_time", ""};
  std::string all;
  for (const Slot& slot : form.slots) {
    all += (all.empty() ? "" : " ") + slot.name + ":" + kKinds[static_cast<int>(slot.kind)];
    for (const SlotOption& option : slot.options) all += "|" + option.label;
    all += std::string(slot.is_list ? "[]" : "") +
           (slot.group ? "#" + std::to_string(*slot.group) : "") + (slot.required ? "!" : "");
  }
  return all;
}

Json fixture(const std::string& path) {
  std::ifstream file(OFFHAND_FIXTURES "/" + path);
  return parse_json(std::string(std::istreambuf_iterator<char>(file), {}));
}

struct Case {
  std::string properties, text, expected;
};

// What the first slot can take from the text, as "span=value".
void check_candidates(const std::vector<Case>& cases) {
  for (const auto& [properties, text, expected] : cases) {
    std::string all;
    const Readings readings =
        Readings::of(text, {*parse_moment("2026-03-04T10:00:00+01:00")}).finish();
    for (const Value& value : candidates(form_of(properties).slots.at(0), readings)) {
      all += (all.empty() ? "" : " | ") + text.substr(value.begin, value.end - value.begin) + "=" +
             value.json.dump();
    }
    CHECK_MESSAGE(all == expected, properties);
  }
}

}  // namespace

TEST_CASE("a schema flattens to slots") {
  const Form form = form_of(R"(
    "on": {"type": "boolean"}, "kind": {"const": "order"}, "note": {},
    "size": {"anyOf": [{"const": "s"}, {"const": 2}, {"type": "null"}]},
    "id": {"type": ["integer", "string"]},
    "tags": {"type": "array", "items": {"enum": ["a", "b"]}},
    "at": {"type": "array", "prefixItems": [{"type": "number"}, {"type": "number"}]},
    "address": {"allOf": [{"$ref": "#/$defs/address"}], "description": "Where"},
    "items": {"type": "array", "items": {"type": "object", "required": ["qty"],
              "properties": {"qty": {"type": "integer"}, "due": {"type": "string", "format": "date"}}}},
    "extra": {"type": "object"}, "grid": {"type": "array", "items": {"type": "array"}})",
                            R"(, "required": ["on", "kind", "size", "address"], "$defs": {"address":
    {"type": "object", "properties": {"city": {"type": "string", "title": "City"}}, "required": ["city"]}})");
  CHECK(outline(form) ==
        "on:|true|false! note:text size:|s|2 id:text tags:|a|b[] at:number[] address.city:text! "
        "items.qty:integer#0! items.due:date#0");
  CHECK(form.slots[6].description == "City");
  CHECK(form.slots[7].path == "/items/-/qty");
}

TEST_CASE("what Zod 4 and Pydantic write is read as it comes") {
  const Form zod = read_form(fixture("forms/zod-schema.json"), "").finish();
  CHECK(outline(zod) ==
        "name:text! email:text! count:integer! day:date! at:time! when:date_time! note:text "
        "mode:|a|b id:text! point:number[]! pay.by:|card|cash! pay.last4:text");
  const Readings readings =
      Readings::of("at 7pm", {*parse_moment("2026-03-04T10:00:00+01:00")}).finish();
  CHECK(candidates(zod.slots[4], readings).at(0).json == "19:00");
  CHECK(candidates(zod.slots[5], readings).at(0).json == "2026-03-04T18:00:00Z");
  CHECK(outline(read_form(fixture("../grammar/pydantic-schemas.json").at("Owner"), "").finish()) ==
        "name:text! pet.kind:|cat|dog! pet.lives:integer pet.weight:number "
        "colours:|red|green[]! tags:text[] nickname:text");
}

TEST_CASE("a recursive schema is opened once inside itself") {
  CHECK(outline(form_of(R"("n": {"type": "integer"}, "left": {"$ref": "#"},
                           "kids": {"type": "array", "items": {"$ref": "#"}})")) ==
        "n:integer left.n:integer kids.n:integer#0");
}

TEST_CASE("a schema that cannot be enforced is refused") {
  CHECK_THROWS_WITH(form_of(R"("a": {"contains": {}})"),
                    doctest::Contains("/schema/properties/a/contains"));
}

TEST_CASE("numbers are valid for their slot, and in its unit") {
  check_candidates({
      {R"("n": {"type": "integer", "maximum": 100})", "19.99, 250 or thirty", "thirty=30"},
      {R"("price": {"type": "number"})", "$19.99 or 2 million", "19.99=19.99 | 2 million=2000000"},
      {R"("minutes": {"type": "integer"})", "2 hours or half an hour", "2=120 | half an hour=30"},
      {R"("duration": {"type": "integer"})", "half an hour", "half an hour=30"},
      {R"("t": {"type": "integer", "description": "Length in seconds"})", "5m", "5=300"},
      {R"("seconds": {"type": "integer"})", "2 and a 1/2 minutes", "2 and a 1/2=150"},
      {R"("distance_m": {"type": "number"})", "1.1 km", "1.1=1100"},
      {R"("weightKg": {"type": "number"})", "500g", "500=0.5"},
      {R"("t": {"type": "number", "description": "In Celsius"})", "68°F", "68=20"},
      {R"("days": {"type": "integer"})", "2 weeks or 1 year", "2=14 | 1=365"},
      {R"("amount_cents": {"type": "integer"})", "$19.99", "19.99=1999"},
      {R"("d": {"type": "number", "description": "In km"}, "unit": {"enum": ["km", "miles"]})",
       "5 miles", "5=5"},
      {R"("d": {"type": "number", "description": "In metres or feet"})", "5 feet", "5=5"},
      {R"("wait": {"type": "string", "format": "duration"})", "90 minutes", R"(90="PT1H30M")"},
      {R"("hour": {"type": "integer"})", "7:30 pm", "7:30 pm=19"},
      {R"("minute": {"type": "integer"}, "hour": {"type": "integer"})", "half past six",
       "half past six=30"},
  });
}

TEST_CASE("definitions that refer to each other are followed only so far") {
  Json schema = {{"$ref", "#/$defs/a"}};
  for (const std::string own : {"a", "b", "c", "d"}) {
    for (const std::string other : {"a", "b", "c", "d"}) {
      schema["$defs"][own]["properties"][other] =
          own == other ? Json{{"type", "string"}} : Json{{"$ref", "#/$defs/" + other}};
    }
  }
  const Form form = read_form(schema, "").finish();
  CHECK(form.is_whole);
  CHECK(form.slots.at(0).name == "a");
}

TEST_CASE("a part of an amount is certain only in a field that asks for that part") {
  const auto unsure = [](const std::string& properties, const std::string& text) {
    std::string spans;
    for (const Value& value :
         candidates(form_of(properties).slots.at(0), Readings::of(text, {}).finish())) {
      if (value.certainty < 0.8F)
        spans += "[" + text.substr(value.begin, value.end - value.begin) + "]";
    }
    return spans;
  };
  const std::string quantity = R"("quantity": {"type": "number"})";
  for (const char* range : {"2-3 cups", "2 to 3 cups", "2 or 3 eggs", "$2-$3"})
    CHECK_MESSAGE(unsure(quantity, range) == "[2][3]", std::string(range));
  for (const char* other : {"set lamp 2 to 50 percent", "from 2 to 3 cups", "2026-03-04", "2 - $3",
                            "K7-22", "55-0931", "771-20458", "21-L-448", "6 or 10 sides"})
    CHECK_MESSAGE(unsure(quantity, other) == "", std::string(other));
  CHECK(unsure(R"("min_price": {"type": "number"})", "$100-200") == "");

  const std::string minutes = R"("minutes": {"type": "integer"})";
  CHECK(unsure(minutes, "2 hours 15 minutes") == "[2][15]");
  CHECK(unsure(minutes, "1 hour 5 minutes 60 seconds") == "[1][5]");
  CHECK(unsure(minutes + R"(, "hours": {"type": "integer"})", "2 hours 15 minutes") == "");
}

TEST_CASE("the decimal mark is the locale's, and an integer takes the reading that it can") {
  const Readings readings =
      Readings::of("1,250", {{}, DateOrder::day_first, DecimalMark::comma}).finish();
  CHECK(candidates(form_of(R"("n": {"type": "number"})").slots[0], readings).at(0).json == 1.25);
  const Value whole = candidates(form_of(R"("n": {"type": "integer"})").slots[0], readings).at(0);
  CHECK(whole.json == 1250);
  CHECK(whole.certainty < 0.5F);
}

TEST_CASE("a percentage becomes a fraction only where the slot asks") {
  check_candidates({
      {R"("level": {"type": "integer"})", "30%", "30=30"},
      {R"("level": {"type": "number", "maximum": 100})", "30%", "30=30"},
      {R"("level": {"type": "number", "description": "From 0 to 100"})", "30%", "30=30"},
      {R"("rate": {"type": "number", "description": "As a percentage"})", "30%", "30=30"},
      {R"("tip": {"type": "number"})", "30%", "30=30"},
      {R"("level": {"type": "number", "description": "The volume"})", "30%", "30=30"},
      {R"("confidence_level": {"type": "number"})", "95%", "95=0.95"},
      {R"("interest_rate": {"type": "number"})", "3.3% or 0.04", "3.3=0.033 | 0.04=0.04"},
      {R"("x": {"type": "number", "description": "The percentage, as a decimal"})", "30 percent",
       "30=0.3"},
      {R"("x": {"type": "number", "maximum": 1})", "30%", "30=0.3"},
  });
}

TEST_CASE("dates and times are written as the slot asks") {
  const auto slot = [](const std::string& keywords) {
    return R"("x": {"type": "string", )" + keywords + "}";
  };
  check_candidates({
      {slot(R"("format": "date")"), "tomorrow", R"(tomorrow="2026-03-05")"},
      {slot(R"("format": "time")"), "7pm", R"(7pm="19:00:00+01:00")"},
      {slot(R"("format": "date-time")"), "7pm", R"(7pm="2026-03-04T19:00:00+01:00")"},
      {slot(R"("format": "date-time", "pattern": "Z$")"), "7pm", R"(7pm="2026-03-04T18:00:00Z")"},
      {slot(R"("pattern": "^\\d{2}:\\d{2}$")"), "7pm", R"(7pm="19:00")"},
      {slot(R"("pattern": "\\d{4}-\\d{2}-\\d{2}")"), "today", R"(today="2026-03-04")"},
      {slot(R"("pattern": "^[0-9-]+$")"), "today", ""},
      {slot(R"("description": "As MM/DD/YYYY.")"), "5 June", R"(5 June="06/05/2026")"},
      {slot(R"("description": "As DD/MM/YYYY")"), "03/04/2026", R"(03/04/2026="03/04/2026")"},
      {slot(R"("description": "YYYY-MM-DD HH:MM")"), "7pm", R"(7pm="2026-03-04 19:00")"},
      {slot(R"("description": "YYYY-MM-DDTHH:MM:SSZ")"), "7pm", R"(7pm="2026-03-04T18:00:00Z")"},
      {slot(R"("description": "'HH:MM AM/PM'")"), "19:05", R"(19:05="07:05 PM")"},
      {slot(R"("description": "An ISO 8601 date")"), "today", R"(today="2026-03-04")"},
      {slot(R"("description": "Width in mm")"), "today", ""},
      {slot(R"("description": "As DD-MMM-YYYY")"), "today", ""},
  });
}

TEST_CASE("a span is copied if it is valid") {
  const Form form =
      form_of(R"("a": {"type": "string", "format": "email"}, "b": {}, "c": {"type": "string"})");
  const std::string text = "é a@b.co 1,250 02139";
  CHECK(text_value(form.slots[0], text, 3, 9)->json == "a@b.co");
  CHECK_FALSE(text_value(form.slots[0], text, 0, 9));
  CHECK(text_value(form.slots[1], text, 10, 15)->json == 1250);
  CHECK(text_value(form.slots[1], text, 16, 21)->json == "02139");
  CHECK(text_value(form.slots[2], text, 10, 15)->json == "1,250");
  CHECK_FALSE(text_value(form.slots[2], text, 1, 4));
}

}  // namespace offhand::forms
