#include "contract/envelope.h"

#include "contract/limits.h"

namespace offhand::contract {
namespace {

Routing read_routing(const Field& field) {
  Routing routing;
  if (!field.is_object()) return routing;
  field.allow_only({"primary", "fallback", "allow_remote", "deadline_ms", "escalate_below"});
  if (field["primary"].given()) routing.primary = field["primary"].name();
  routing.fallback = field["fallback"].boolean().value_or(true);
  routing.deadline_ms = field["deadline_ms"].number(0, kMaxDeadlineMs);
  routing.escalate_below = field["escalate_below"].number(0, 1);

  const Field allowed = field["allow_remote"];
  if (!allowed.given()) return routing;
  if (allowed.json().is_boolean()) {
    routing.allow_any_remote = allowed.json().get<bool>();
  } else if (allowed.json().is_array()) {
    for (const Field& name : allowed.items(0, kMaxNames, "names")) {
      routing.allowed_remotes.push_back(name.name().value_or(""));
    }
  } else {
    allowed.fail("This must be true, false or an array of backend names.");
  }
  return routing;
}

}  // namespace

Task<Json> parse_request_text(std::string_view text) {
  if (text.size() <= kMaxRequestBytes) return read_json(text);
  throw Error(ErrorCode::invalid_request, "too_large",
              "The request is over " + std::to_string(kMaxRequestBytes >> 20) +
                  " MiB of JSON. Split it into several.")
      .with("limit", kMaxRequestBytes);
}

Routing read_envelope(const Field& request) {
  if (!request.json().is_object()) {
    const std::string message = "A request must be a JSON object.";
    throw Error(ErrorCode::invalid_request, "bad_fields", message, {{"", message}});
  }
  if (const Field id = request["id"];
      id.given() && !id.json().is_string() && !id.json().is_number()) {
    id.fail("This must be a string or a number.");
  }
  request["model"].text();
  return read_routing(request["routing"]);
}

}  // namespace offhand::contract
