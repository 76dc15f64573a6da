#include "convert/sentence_folder.h"

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "convert/source_file.h"

namespace offhand::convert {
namespace {

constexpr const char* kModulesFile = "modules.json";
constexpr const char* kLibraryFile = "config_sentence_transformers.json";
constexpr const char* kTransformerFile = "sentence_bert_config.json";

// The older flags, in the order in which their results are joined, and each one's mode.
constexpr std::pair<const char*, const char*> kPoolingFlags[] = {
    {"pooling_mode_cls_token", "cls"},
    {"pooling_mode_max_tokens", "max"},
    {"pooling_mode_mean_tokens", "mean"},
    {"pooling_mode_mean_sqrt_len_tokens", "mean_sqrt_len_tokens"},
    {"pooling_mode_weightedmean_tokens", "weightedmean"},
    {"pooling_mode_lasttoken", "lasttoken"}};

constexpr std::pair<const char*, const char*> kDenseActivations[] = {
    {"Identity", "identity"}, {"Tanh", "tanh"}, {"ReLU", "relu"}, {"GELU", "gelu"}};

struct Module {
  std::string kind;  // The name of its class, in full if that is not the library's.
  std::string path;

  [[nodiscard]] std::string file(const char* name) const { return path + "/" + name; }
};

Error not_implemented(const std::string& what) {
  return bad_model("This sentence-transformers model has " + what +
                   ", which Offhand does not implement.");
}

// A class may move within its package.
std::string class_name(const std::string& path, std::string_view package) {
  return path.starts_with(package) ? path.substr(path.rfind('.') + 1) : path;
}

std::vector<Module> read_modules(const TextFiles& files) {
  const auto file = files.find(kModulesFile);
  if (file == files.end()) return {};
  const Json list = parse_model_json(file->second, kModulesFile);
  std::vector<Module> modules;
  for (const Json& entry : list) {
    if (!list.is_array() || !entry.is_object() || !entry.value("type", Json()).is_string() ||
        !entry.value("path", Json()).is_string()) {
      throw damaged(kModulesFile, "it is not a list of modules with a type and a path");
    }
    std::string kind = class_name(entry["type"].get<std::string>(), "sentence_transformers.");
    if (kind != "Dropout") modules.push_back({std::move(kind), entry["path"].get<std::string>()});
  }
  return modules;
}

// Each key must be unset, or have its usual value.
void require_usual(const Json& config, const std::string& file, const Json& usual) {
  for (const auto& each : usual.items()) {
    const Json value = config.value(each.key(), Json());
    if (value.empty() || value == each.value()) continue;
    throw not_implemented(each.key() + " set to " + value.dump() + " in " + file);
  }
}

Json module_config(const TextFiles& files, const Module& module) {
  const std::string file = module.file("config.json");
  if (module.kind != "Normalize" && !files.contains(file)) {
    throw bad_model("modules.json lists a " + module.kind + " module, but " + file +
                    " is missing. Give the model's whole folder.");
  }
  Json config = read_object(files, file);
  require_usual(config, file,
                {{"module_input_name", "sentence_embedding"},
                 {"module_output_name", "sentence_embedding"},
                 {"use_residual", false}});
  return config;
}

Json read_pooling(const Json& config) {
  Json modes = config.value("pooling_mode", Json());
  if (modes.is_string()) modes = Json::array({modes});
  if (modes.is_null()) {
    for (const auto& [flag, mode] : kPoolingFlags) {
      if (config.value(flag, Json()) == true) modes.push_back(mode);
    }
  }
  for (const Json& mode : modes) {
    const auto is_it = [&](const auto& known) { return mode == Json(known.second); };
    if (std::ranges::none_of(kPoolingFlags, is_it)) {
      throw not_implemented("the pooling mode " + mode.dump());
    }
  }
  Json embedding = Json::object();
  if (!modes.empty() && modes != Json::array({"mean"})) embedding["pooling"] = std::move(modes);
  if (config.value("include_prompt", Json()) == false) embedding["include_prompt"] = false;
  return embedding;
}

const char* dense_activation(const Json& config) {
  const Json path = config.value("activation_function", Json("torch.nn.Tanh"));
  for (const auto& [known, name] : kDenseActivations) {
    if (path.is_string() && class_name(path.get<std::string>(), "torch.nn.") == known) return name;
  }
  throw not_implemented("a Dense module with the activation " + path.dump());
}

Json read_embedding(const TextFiles& files, const std::vector<Module>& modules,
                    SourceModel& model) {
  Json embedding = Json::object();
  Json layers = Json::array();
  for (std::size_t i = 0; i < modules.size(); ++i) {
    const Module& module = modules[i];
    if (i == 0 && module.kind == "Transformer") {
      if (!module.path.empty()) throw not_implemented("its Transformer in " + module.path);
    } else if (i == 1 && module.kind == "Pooling") {
      embedding = read_pooling(module_config(files, module));
    } else if (i > 1 && module.kind == "Normalize") {
      module_config(files, module);
      // Every embedding ends at unit length.
      if (i + 1 < modules.size()) layers.push_back("normalize");
    } else if (i > 1 && module.kind == "Dense") {
      model.dense_files[module.file("model.safetensors")] =
          "dense." + std::to_string(layers.size()) + ".";
      layers.push_back(dense_activation(module_config(files, module)));
    } else {
      throw not_implemented("the module " + module.kind + " at place " + std::to_string(i) +
                            " of modules.json");
    }
  }
  if (modules.size() < 2) throw not_implemented("a modules.json with no Pooling");
  if (!layers.empty()) embedding["layers"] = std::move(layers);
  return embedding;
}

Json read_prompts(const Json& library) {
  const Json given = library.value("prompts", Json());
  const Json usual = library.value("default_prompt_name", Json());
  Json prompts = Json::object();
  const auto take = [&](const char* kind, const std::string& name) {
    if (prompts.contains(kind) || !given.contains(name)) return;
    if (given[name].is_string() && given[name] != Json("")) prompts[kind] = given[name];
  };
  if (!usual.is_null()) {
    if (!usual.is_string() || !given.contains(usual.get<std::string>())) {
      throw damaged(kLibraryFile, "its default_prompt_name is not one of its prompts");
    }
    take("default", usual.get<std::string>());
  }
  take("query", "query");
  for (const char* name : {"document", "passage", "corpus"}) take("passage", name);
  return prompts;
}

// False if the tokenizer lowercases already.
bool make_lowercase(std::string& tokenizer) {
  Json json = parse_model_json(tokenizer, "tokenizer.json");
  if (!json.is_object()) throw damaged("tokenizer.json", "it is not a JSON object");
  Json& normalizer = json["normalizer"];
  const std::string before = normalizer.dump();
  if (before.find(R"("lowercase":true)") != std::string::npos ||
      before.find(R"("Lowercase")") != std::string::npos) {
    return false;
  }
  Json stages = Json::array({Json{{"type", "Lowercase"}}});
  const bool is_sequence = normalizer.contains("normalizers");
  for (const Json& stage : is_sequence ? normalizer["normalizers"] : Json::array({normalizer})) {
    if (!stage.is_null()) stages.push_back(stage);
  }
  normalizer = {{"type", "Sequence"}, {"normalizers", std::move(stages)}};
  tokenizer = json.dump();
  return true;
}

Error no_embedder(const std::string& kind) {
  return bad_model("This model is a " + kind +
                   ", and was not trained to give embeddings. Offhand runs BERT only as a sentence "
                   "encoder, and not as a cross-encoder or another classifier.");
}

void refuse_classifier(const Json& config) {
  for (const Json& each : config.value("architectures", Json())) {
    const std::string name = each.is_string() ? each.get<std::string>() : "";
    for (const char* task : {"Classification", "QuestionAnswering", "MultipleChoice", "ColBERT"}) {
      if (name.find(task) != std::string::npos) throw no_embedder(name);
    }
  }
}

}  // namespace

void read_sentence_modules(const TextFiles& files, SourceModel& model) {
  const std::vector<Module> modules = read_modules(files);
  const bool pools = std::ranges::count(modules, "Pooling", &Module::kind) > 0;
  const Json type = model.config.value("model_type", Json());
  if (type != Json("bert")) {
    if (pools) throw not_implemented("a network of the type " + type.dump() + " and not BERT");
    return;
  }
  // A sentence encoder may have been trained from a classifier, whose config it keeps.
  if (!pools) refuse_classifier(model.config);
  if (!files.contains(kModulesFile)) return;

  const Json library = read_object(files, kLibraryFile);
  const Json transformer = read_object(files, kTransformerFile);
  require_usual(library, kLibraryFile, {{"model_type", "SentenceTransformer"}});
  require_usual(transformer, kTransformerFile,
                parse_json(R"({"transformer_task": "feature-extraction",
                  "module_output_name": "token_embeddings", "modality_config":
                    {"text": {"method": "forward", "method_output_name": "last_hidden_state"}},
                  "processing_kwargs": null, "query_expansion": null, "config_args": null,
                  "config_kwargs": null, "tokenizer_args": null, "processor_kwargs": null})"));

  Json embedding = read_embedding(files, modules, model);
  if (const Json kept = library.value("truncate_dim", Json()); !kept.is_null()) {
    embedding["dimensions"] = kept;
  }
  if (transformer.value("do_lower_case", Json()) == true && make_lowercase(model.tokenizer)) {
    embedding["lowercase"] = true;
  }
  if (!embedding.empty()) model.config["embedding"] = std::move(embedding);

  Json limit = transformer.value("max_seq_length", Json());
  if (limit.is_null()) {
    limit = read_object(files, "tokenizer_config.json").value("model_max_length", Json());
  }
  if (limit.is_number() && limit < model.config.value("max_position_embeddings", Json(512))) {
    model.config["embedding_input"]["max_tokens"] = limit;
  }
  if (Json prompts = read_prompts(library); !prompts.empty()) {
    model.config["embedding_input"]["prompts"] = std::move(prompts);
  }
}

}  // namespace offhand::convert
