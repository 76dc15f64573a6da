#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "calls/forms/form.h"
#include "calls/forms/values.h"
#include "contract/call.h"

namespace offhand::forms {

using contract::Dropped;

// A list takes its picks in the order given. Any other slot takes its most confident one.
struct Pick {
  std::size_t slot = 0;
  std::size_t item = 0;  // Within the slot's group. Items keep their order, and gaps are closed.
  Value value;           // For an option, `json` is its value.
  float confidence = 1;  // Reported as it is: `value.certainty` is not applied again.
  bool has_span = true;
  // The text speaks of the slot with nothing that can fill it, such as an option that is not
  // listed. The field is then missing, even if it is optional or has a default.
  bool is_unfit = false;
};

// How sure a model is of a value that it wrote, and the bytes of the text that say it, if any.
struct Source {
  std::string pointer;
  float confidence = 1;
  std::size_t begin = 0, end = 0;
};

// Values that fill what the picks leave empty, where they are valid.
struct Known {
  Json arguments;        // An object, or null.
  Json fields;           // Their confidences by pointer, or null.
  float confidence = 1;  // Of one that is not listed there.
  // They are a model's whole answer: its strings get spans if the text has them, and the keys
  // that it adds are kept where the schema allows.
  bool is_reply = false;
  const std::vector<Source>* sources = nullptr;  // If given, a reply has only these spans.
  std::vector<Dropped> dropped{};                // From them, by an earlier response.
};

// Writes `over` on `base`, member by member. A null changes nothing that is there.
void overlay(Json& base, const Json& over);

// The request's defaults for a tool, under the arguments of the call that it continues, if any.
Known known_for(const contract::CallRequest& request, std::size_t tool,
                const contract::Pending* pending = nullptr);

// A model's whole answer, over those of the known values that the form takes.
Known with_reply(Known known, const Form& form, const Json& reply);

struct Record {
  Json value;
  std::vector<std::string> missing;  // JSON pointers. If there are none, `value` is valid.
  Json fields = Json::object();      // `{pointer: {confidence, span?}}`, with UTF-16 spans.
  std::vector<Dropped> dropped{};
};

// Spans count from `query_start`, and a value from before it has none.
Task<Record> build_record(const Form& form, const std::vector<Pick>& picks, std::string_view text,
                          const Known& known, std::size_t query_start = 0);

}  // namespace offhand::forms
