#pragma once

#include <string_view>

#include "base/json.h"
#include "contract/call.h"
#include "contract/request.h"

// The relay's side of a chat server. Each `check_` throws `backend_failed` for a reply that its
// schema or regex does not allow. One that only lacks required fields is reported as incomplete.
namespace offhand::forms {

// `{query, earlier: [{role, content}], tools: [{name, description, parameters}], pending: [{name,
// arguments, missing}]}`. Throws if a schema cannot be enforced, so that nothing is asked that
// could not be checked.
Task<Json> list_tools(const contract::CallRequest& request);

// `calls` holds `{name, arguments}`, with the arguments as an object or as JSON text.
Task<Json> check_calls(const contract::CallRequest& request, const Json& calls, float confidence);
Task<Json> check_record(const contract::ExtractRequest& request, std::string_view reply,
                        float confidence);

// `{value}` under a schema, or else `{}`.
Task<Json> check_text(const contract::GenerateRequest& request, std::string_view reply);

}  // namespace offhand::forms
