#include "decide/readouts/temperature.h"

#include "base/error.h"

namespace offhand::tasks {
namespace {

const char* bucket_of(std::size_t options) {
  if (options <= 2) return ":2";
  if (options <= 5) return ":3-5";
  return options <= 10 ? ":6-10" : ":11+";
}

}  // namespace

float checkpoint_temperature(const arch::Config& decision, const contract::Question& question) {
  const arch::Config temperatures = decision.section("temperatures");
  const std::string type(contract::type_name(question.type));
  const float temperature = temperatures.number((type + bucket_of(question.options.size())).c_str(),
                                                temperatures.number(type.c_str(), 1));
  if (temperature <= 0) throw bad_model("The model's temperatures must be above 0.");
  return temperature;
}

}  // namespace offhand::tasks
