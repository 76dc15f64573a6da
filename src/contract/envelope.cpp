#include "contract/envelope.h"

#include "contract/limits.h"

namespace offhand::contract {
namespace {

// A boolean, or else nothing, with the names that an array gives added to `names`.
std::optional<bool> read_all_or_named(const Field& field, std::vector<std::string>& names) {
  if (!field.given()) return std::nullopt;
  if (field.json().is_boolean()) return field.json().get<bool>();
  if (field.json().is_array()) {
    for (const Field& name : field.items(0, kMaxNames, "names")) {
      names.push_back(name.name().value_or(""));
    }
  } else {
    field.fail("This must be true, false or an array of backend names.");
  }
  return std::nullopt;
}

Routing read_routing(const Field& field) {
  Routing routing;
  if (!field.is_object()) return routing;
  field.allow_only({"primary", "fallback", "allow_remote", "deadline_ms", "escalate_below"});
  if (field["primary"].given()) routing.primary = field["primary"].name();
  routing.fallback = read_all_or_named(field["fallback"], routing.fallbacks).value_or(true);
  routing.deadline_ms = field["deadline_ms"].number(0, kMaxDeadlineMs);
  routing.escalate_below = field["escalate_below"].number(0, 1);
  routing.allow_any_remote =
      read_all_or_named(field["allow_remote"], routing.allowed_remotes).value_or(false);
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
