#pragma once

#include <optional>
#include <vector>

#include "calls/forms/form.h"
#include "calls/written/reply_decoder.h"
#include "calls/written/reply_grammar.h"
#include "contract/call.h"

// From what a model wrote to the response that any model gives.
namespace offhand::written {

struct Reply {
  std::vector<Written> values;  // The calls, each as its name and arguments, or the one record.
  float probability = 1;        // Of all of it.
  float ceiling = 1;            // On the confidence of the whole and of each call.
};

// Throws as `forms::read_form` does.
Task<ShownTool> show_tool(const contract::Tool& tool);

// The refusal, if the query is blank or only drops the pending calls. It needs no model.
std::optional<Json> refuse_unread(const contract::CallRequest& request);

// Both throw `ineligible` for a reply that ran out of room.
Task<Json> respond(const contract::CallRequest& request, const Reply& reply,
                   const ReplyDecoder& decoder);
Task<Json> respond(const contract::ExtractRequest& request, const forms::Form& form,
                   const Reply& reply, const ReplyDecoder& decoder);

}  // namespace offhand::written
