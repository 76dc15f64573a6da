#pragma once

#include <functional>
#include <map>
#include <string>

#include "base/json.h"
#include "convert/encoding_rules.h"

namespace offhand::convert {

// All of a model but its tensors, in Hugging Face's terms whatever file it came from.
struct SourceModel {
  Json config;
  std::string tokenizer;  // The text of tokenizer.json.
  Json chat;              // {template, bos_token, eos_token}, or null.
  // The weights files of Dense modules, each with the start of its tensors' names in a pack.
  std::map<std::string, std::string> dense_files{};
};

// The small files of a model's folder, by name.
using TextFiles = std::map<std::string, std::string, std::less<>>;

// An empty object if the file is not given.
Json read_object(const TextFiles& files, const std::string& name);

// A special token is written as its text, as an object with `content`, or as null, which gives "".
std::string token_text(const Json& token);

// Needs config.json and tokenizer.json. Also reads generation_config.json, tokenizer_config.json
// and chat_template.jinja, and those of sentence_folder.h, where they are given. An adapter has
// only config.json, and Laya has a layout of its own: see laya_folder.h.
SourceModel read_model_folder(TextFiles files, const EncodingRules& rules);

}  // namespace offhand::convert
