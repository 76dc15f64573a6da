#include "calls/pointer/tuning.h"

#include "arch/config.h"

namespace offhand::pointer {

Tuning::Tuning(const model::Adapted& adapted) : is_on_reader(is_reader(adapted.base)) {
  const arch::Config given = arch::Config(&adapted.settings).section("tuning");
  const auto read = [&](const char* key, float& weight) { weight = given.number(key, weight); };
  read("span_boldness", span_boldness);
  read("option_boldness", option_boldness);
  read("unfit_boldness", unfit_boldness);
  read("required_boldness", required_boldness);
  read("named_bonus", named_bonus);
  read("keyed_bonus", keyed_bonus);
  read("call_cost", call_cost);
  read("screen", screen);
  read("nearest_screen", nearest_screen);
  read("tool_bias", tool_bias);
  read("pointed_tool", pointed_tool);
  read("checked_tool", checked_tool);
  read("checked_call", checked_call);
  read("cosine", cosine);
  read("lag", lag);
  read("incomplete", incomplete);
  read("values", values);
  read("shared_clause", shared_clause);
  read("shared_value", shared_value);
  read("trespass", trespass);
  read("check_weight", check_weight);
  read("check_bias", check_bias);
  read("doubt", doubt);
}

}  // namespace offhand::pointer
