#include "contract/envelope.h"
#include "contract/limits.h"

namespace offhand::contract {

Task<EmbedRequest> parse_embed(std::string_view text) {
  const Json json = co_await parse_request_text(text);
  Problems problems;
  const Field root(json, problems);
  EmbedRequest request;
  request.routing = read_envelope(root);
  root.allow_only({"id", "model", "routing", "texts", "kind", "passages", "passage_tokens"});
  root["texts"].require("an array of strings");
  for (const Field& item : root["texts"].items(1, kMaxTexts, "texts")) {
    item.require("a string");
    request.texts.push_back(item.text().value_or(""));
  }
  if (const auto kind = root["kind"].text()) {
    request.kind = *kind == "query" ? TextKind::query : TextKind::passage;
    if (*kind != "query" && *kind != "passage") {
      root["kind"].fail(R"(This must be "query" or "passage".)");
    }
  }
  request.passages = root["passages"].boolean().value_or(false);
  request.passage_tokens = root["passage_tokens"].integer(kLeastPassageTokens, kMaxCount);
  problems.throw_if_any();
  co_return request;
}

}  // namespace offhand::contract
