#include "contract/envelope.h"
#include "contract/limits.h"

namespace offhand::contract {

Task<EmbedRequest> parse_embed(std::string_view text) {
  const Json json = co_await parse_request_text(text);
  Problems problems;
  const Field root(json, problems);
  EmbedRequest request;
  request.routing = read_envelope(root);
  root.allow_only({"id", "model", "routing", "texts"});
  root["texts"].require("an array of strings");
  for (const Field& item : root["texts"].items(1, kMaxTexts, "texts")) {
    item.require("a string");
    request.texts.push_back(item.text().value_or(""));
  }
  problems.throw_if_any();
  co_return request;
}

}  // namespace offhand::contract
