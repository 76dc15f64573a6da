#include "convert/source_model.h"

#include <utility>

#include "convert/deberta_folder.h"
#include "convert/laya_folder.h"
#include "convert/sentence_folder.h"
#include "convert/source_file.h"
#include "convert/tensor_roles.h"
#include "weights/tensor.h"

namespace offhand::convert {
namespace {

// A list of named templates stands for the one named "default".
Json default_template(const Json& templates) {
  if (!templates.is_array()) return templates;
  for (const Json& entry : templates) {
    if (entry.contains("name") && entry["name"] == Json("default"))
      return entry.value("template", Json());
  }
  return nullptr;
}

Json read_chat(const TextFiles& files) {
  Json settings = read_object(files, "tokenizer_config.json");
  const auto file = files.find("chat_template.jinja");
  Json text =
      file != files.end() ? Json(file->second) : default_template(settings["chat_template"]);
  if (!text.is_string()) return nullptr;
  return {{"template", std::move(text)},
          {"bos_token", token_text(settings.value("bos_token", Json()))},
          {"eos_token", token_text(settings.value("eos_token", Json()))}};
}

// Qwen3.5 is published with a vision tower, and keeps its text model's settings in a section.
Json text_model_of(Json config) {
  const Json type = config.value("model_type", Json());
  if (type != Json("qwen3_5") && type != Json("qwen3_5_text")) return config;
  Json text = config.value("text_config", Json());
  if (!text.is_object()) text = config;
  for (const char* key : {"tie_word_embeddings", "eos_token_id", "quantization_config", "decision",
                          "_name_or_path"}) {
    if (!config.value(key, Json()).is_null()) text[key] = config[key];
  }
  text["model_type"] = "qwen3_5";
  return text;
}

}  // namespace

Json read_object(const TextFiles& files, const std::string& name) {
  const auto file = files.find(name);
  if (file == files.end()) return Json::object();
  Json object = parse_model_json(file->second, name);
  if (!object.is_object()) throw damaged(name, "it is not a JSON object");
  return object;
}

std::string token_text(const Json& token) {
  if (token.contains("content") && token["content"].is_string()) {
    return token["content"].get<std::string>();
  }
  return token.is_string() ? token.get<std::string>() : "";
}

SourceModel read_model_folder(TextFiles files, const EncodingRules& rules) {
  if (is_laya_folder(files)) return read_laya_folder(std::move(files));
  Json config = text_model_of(read_object(files, "config.json"));
  if (weights::is_adapter(config)) return {std::move(config), "", nullptr};
  for (const char* name : {"config.json", "tokenizer.json"}) {
    if (!files.contains(name)) {
      throw bad_model("A safetensors model needs its " + std::string(name) + " beside it.");
    }
  }
  // Transformers 5 saves every T5 as tied, even one with its own head, and keeps the truth here.
  if (config.value("scale_decoder_outputs", Json()) == false) config["tie_word_embeddings"] = false;
  // Chat models often list more end tokens for generation than config.json has.
  const Json end_tokens =
      read_object(files, "generation_config.json").value("eos_token_id", Json());
  if (!end_tokens.is_null()) config["eos_token_id"] = end_tokens;
  SourceModel model{std::move(config), std::move(files["tokenizer.json"]), read_chat(files)};
  read_sentence_modules(files, model);
  if (model.config.value("model_type", Json()) != Json("deberta-v2")) return model;
  return deberta_model(std::move(model.config), model.tokenizer, rules.kept_words());
}

}  // namespace offhand::convert
