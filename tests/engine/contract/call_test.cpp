#include "contract/call.h"

#include "support.h"

namespace offhand::contract {
namespace {

std::string calling(const std::string& tools, const std::string& more = "") {
  return R"({"query": "q", "tools": [)" + tools + "]" + more + "}";
}

std::string pointers_of(const Error& error) {
  std::string pointers;
  for (const auto& field : error.fields) pointers += (pointers.empty() ? "" : " ") + field.pointer;
  return pointers;
}

std::string bad_call(const std::string& text) {
  return pointers_of(error_of([&] { parse_call(text).finish(); }));
}

}  // namespace

TEST_CASE("tools are read in each provider's shape") {
  const std::string schema = R"({"properties":{"parameters":{"description":"a \"}\" \\"}}})";
  const CallRequest request =
      parse_call(
          calling(
              R"({"name": "a", "description": "A", "parameters": )" + schema + "}," +
              R"({"type": "function", "function": {"name": "b", "strict": true, "parameters": )" +
              schema + "}}," + R"({"type": "function", "name": "c", "p\u0061rameters": )" + schema +
              "}," + R"({"name": "d", "annotations": {"parameters": {}}, "inputSchema": )" +
              schema + "}," + R"({"name": "e", "input_schema": )" + schema + R"(}, {"name": "f"})"))
          .finish();
  REQUIRE(request.tools.size() == 6);
  for (std::size_t i = 0; i < 5; ++i)
    CHECK(request.tools[i].parameters().finish().dump() == schema);
  CHECK(request.tools[0].description == "A");
  CHECK(request.tools[1].schema_pointer == "/tools/1/function/parameters");
  CHECK(request.tools[3].schema_pointer == "/tools/3/inputSchema");
  CHECK(request.tools[5].parameters().finish().at("type") == "object");
}

TEST_CASE("a tool's hash follows its content and not its place") {
  const auto hash = [](const std::string& tools) {
    return parse_call(calling(tools)).finish().tools.back().hash;
  };
  const std::string tool = R"({"name": "ab", "description": "c", "parameters": {"title": "t"}})";
  CHECK(hash(tool) == hash(R"({"name": "z", "parameters": {}},)" + tool));
  CHECK(hash(tool) != hash(R"({"name": "a", "description": "bc", "parameters": {"title": "t"}})"));
  CHECK(hash(tool) != hash(R"({"name": "ab", "description": "c", "parameters": {"title": "u"}})"));
}

TEST_CASE("every bad field of a call is named") {
  CHECK(bad_call("{}") == "/query /tools");
  CHECK(bad_call(calling("")) == "/tools");
  CHECK(bad_call(calling(R"({"name": "a"}, {"name": "a"}, 3, {"description": 1})")) ==
        "/tools/1 /tools/2 /tools/3/name /tools/3/description");
  CHECK(bad_call(calling(R"({"name": "a", "paramters": {}}, {"name": "b", "parameters": []})")) ==
        "/tools/0/paramters /tools/1/parameters");
  CHECK(bad_call(calling(R"({"name": "a"})",
                         R"(, "now": "2026-03-04", "defaults": 1, "pending": [{"name": "b"}])")) ==
        "/now /defaults /pending/0/name");
  CHECK(error_of([] {
          parse_call(R"({"query": "q", "tools": [{"parameters": {"a": )").finish();
        }).reason == "bad_json");
  CHECK(pointers_of(error_of([] { parse_extract(R"({"text": 1, "schema": true})").finish(); })) ==
        "/text /schema");
}

TEST_CASE("messages come before the query or end with it, and only what was said is kept") {
  const std::string tools = R"("tools": [{"name": "a"}]})";
  const std::string turns = R"({"messages": [{"role": "system", "content": "s"},
    {"role": "user", "content": "u"}, {"role": "assistant", "tool_calls": [{}]},
    {"role": "tool", "content": "t"}, {"role": "assistant", "content": "a"})";
  const CallRequest before = parse_call(turns + R"(], "query": "q", )" + tools).finish();
  const CallRequest within =
      parse_call(turns + R"(, {"role": "user", "content": "q"}], )" + tools).finish();
  for (const CallRequest& request : {before, within}) {
    CHECK(request.query == "q");
    REQUIRE(request.earlier.size() == 2);
    CHECK(request.earlier[0].content + request.earlier[1].content == "ua");
  }
  CHECK(before.query_pointer == "/query");
  CHECK(within.query_pointer == "/messages/5/content");
  CHECK(bad_call(turns + "], " + tools) == "/messages/4");
  CHECK(bad_call(R"({"messages": [], )" + tools) == "/messages");
  CHECK(bad_call(calling(R"({"name": "a"})", R"(, "messages": [{"role": "me"}])")) ==
        "/messages/0/role /messages/0/content");
}

TEST_CASE("the count of tools has a limit") {
  const auto tools = [](std::size_t count) {
    return calling(
        repeated(count, [](const std::string& i) { return R"({"name": "t)" + i + "\"}"; }));
  };
  CHECK(parse_call(tools(kMaxCallTools)).finish().tools.size() == kMaxCallTools);
  CHECK(bad_call(tools(kMaxCallTools + 1)) == "/tools");
}

TEST_CASE("a locale is a BCP 47 tag") {
  const auto with = [](const std::string& tag) {
    return calling(R"({"name": "a"})", R"(, "locale": )" + tag);
  };
  for (const char* tag :
       {R"("de")", R"("en-gb")", R"("es-419")", R"("zh-Hant-TW-u-nu-latn")", "null"})
    CHECK_NOTHROW(parse_call(with(tag)).finish());
  for (const char* tag : {R"("")", R"("en_GB")", R"("German")", R"("en-")", R"("en--GB")",
                          R"("en-u")", R"("12")", "1"})
    CHECK_MESSAGE(bad_call(with(tag)) == "/locale", std::string(tag));
  CHECK_THROWS(parse_extract(R"({"text": "", "schema": {}, "locale": "en_GB"})").finish());
}

TEST_CASE("a request's own time comes before the device's, and one pending call needs no array") {
  const Conventions device{{1}, DateOrder::day_first};
  const std::string tools = R"({"name": "a"}, {"name": "b"})";
  CHECK(parse_call(calling(tools), device).finish().conventions.now.day == 1);
  const CallRequest request = parse_call(calling(tools, R"(, "now": "1970-01-03T01:00-02:30",
                     "pending": {"name": "b", "arguments": {"x": 1}, "missing": ["/y"]})"),
                                         device)
                                  .finish();
  CHECK(request.conventions.now.day == 2);
  CHECK(request.conventions.now.offset_minutes == -150);
  CHECK(request.conventions.date_order == DateOrder::day_first);
  REQUIRE(request.pending.size() == 1);
  CHECK(request.pending[0].tool == 1);
  CHECK(request.pending[0].missing[0] == "/y");
}

}  // namespace offhand::contract
