#include "convert/laya_folder.h"

#include <array>
#include <utility>

#include "convert/source_file.h"

namespace offhand::convert {
namespace {

constexpr const char* kEncoder = "encoder/config.json";
constexpr const char* kTokenizer = "tokenizer/tokenizer.json";
constexpr const char* kLayaSettings = "rl_agent_config.json";
constexpr const char* kJuliaSettings = "julia_config.json";

// The multilingual tokenizer.json has 34 MB, of which much is indentation.
void remove_layout(std::string& json) {
  bool in_text = false;
  bool is_escaped = false;
  std::size_t length = 0;
  for (const char character : json) {
    if (character == '"' && !is_escaped) in_text = !in_text;
    is_escaped = !is_escaped && character == '\\';
    if (in_text || (character != ' ' && character != '\n')) json[length++] = character;
  }
  json.resize(length);
}

// By question type, and then by type and option count, as in "choice:3-5".
Json read_temperatures(const Json& settings, const char* file) {
  constexpr auto kTypes = std::to_array({"choice", "score", "noul"});
  Json temperatures = settings.value("temperature_by_options", Json());
  if (temperatures.is_null()) temperatures = Json::object();
  const Json by_type = settings.value("temperature", Json());
  if (!temperatures.is_object() ||
      !(by_type.is_null() || (by_type.is_array() && by_type.size() == kTypes.size()))) {
    throw damaged(file, "temperature must be three numbers, and temperature_by_options an object");
  }
  for (std::size_t i = 0; i < by_type.size(); ++i) temperatures[kTypes.at(i)] = by_type[i];
  return temperatures;
}

Json read_decision(const TextFiles& files, const Json& encoder) {
  const bool is_julia = files.contains(kJuliaSettings);
  const char* file = is_julia ? kJuliaSettings : kLayaSettings;
  const Json settings = read_object(files, file);
  // What a file leaves out is as its maker's code has it.
  Json decision = {{"type", "laya"}, {"head_layers", 2}, {"max_len", 512}, {"head_max_len", 192}};
  if (is_julia) {
    decision["variant"] = "julia";
    decision["max_len"] = encoder.value("max_position_embeddings", Json());
    decision["head_max_len"] = 256;
  }
  for (const char* key : {"head_layers", "max_len", "head_max_len", "option_layout"}) {
    if (!settings.value(key, Json()).is_null()) decision[key] = settings[key];
  }
  decision["temperatures"] = read_temperatures(settings, file);
  const Json tokens = read_object(files, "tokenizer/tokenizer_config.json");
  for (const char* key : {"cls_token", "sep_token", "mask_token"}) {
    const std::string text = token_text(tokens.value(key, Json()));
    if (!text.empty()) decision[key] = text;
  }
  return decision;
}

}  // namespace

bool is_laya_folder(const TextFiles& files) {
  return files.contains(kEncoder);
}

SourceModel read_laya_folder(TextFiles files) {
  if (!files.contains(kTokenizer) ||
      !(files.contains(kLayaSettings) || files.contains(kJuliaSettings))) {
    throw bad_model(
        "A model with encoder/config.json is read as Laya, which also needs "
        "tokenizer/tokenizer.json, and rl_agent_config.json or julia_config.json.");
  }
  Json config = read_object(files, kEncoder);
  if (config.value("model_type", Json()) != Json("modernbert")) {
    throw bad_model("The encoder of a Laya model must be modernbert, and this one is " +
                    config.value("model_type", Json()).dump() + ".");
  }
  Json decision = read_decision(files, config);
  config["decision"] = std::move(decision);
  remove_layout(files[kTokenizer]);
  return {std::move(config), std::move(files[kTokenizer]), nullptr};
}

}  // namespace offhand::convert
