#include "convert/gguf_model.h"

#include <algorithm>
#include <string>

#include "convert/gguf_decoder.h"

namespace offhand::convert {
namespace {

// "choice.3_5" becomes "choice:3-5", and "choice.11" becomes "choice:11+".
std::string temperature_key(std::string suffix) {
  if (suffix.ends_with(".11")) suffix += '+';
  std::ranges::replace(suffix, '.', ':');
  std::ranges::replace(suffix, '_', '-');
  return suffix;
}

// Each type of decision model has a prompt and a readout of its own. Null for other models.
Json read_decision(const GgufHeader& header, const std::string& architecture) {
  const std::string prefix = architecture + ".decision.";
  if (!header.has(prefix + "type")) return nullptr;
  const std::string type = header.text(prefix + "type");
  const bool is_known = architecture == "modern-bert"
                            ? type == "laya"
                            : (type == "kev" && architecture == "qwen35") || type == "tev" ||
                                  type == "tev1" || type == "nimble";
  if (!is_known) {
    throw bad_model(header.file() + " is a decision model of the type \"" + type +
                    "\", which is not supported for " + architecture +
                    ". Offhand runs laya on modern-bert, kev on qwen35, tev1 and nimble.");
  }
  Json temperatures = Json::object();
  const std::string key = prefix + "temperature.";
  for (const std::string& suffix : header.keys_under(key)) {
    temperatures[temperature_key(suffix)] = header.number(key + suffix);
  }
  return {{"type", type}, {"temperatures", std::move(temperatures)}};
}

GgufModel read_architecture(const GgufHeader& header, const std::string& architecture) {
  if (architecture == "modern-bert") {
    return read_gguf_laya(header, read_decision(header, architecture));
  }
  if (architecture == "qwen35") {
    return read_gguf_qwen35(header, read_decision(header, architecture));
  }
  if (architecture != "llama" && architecture != "qwen2" && architecture != "qwen3") {
    throw bad_model("The architecture \"" + architecture + "\" of " + header.file() +
                    " is not supported. From GGUF, Offhand runs llama, qwen2, qwen3, qwen35, and "
                    "modern-bert with Laya's decision head.");
  }
  Json decision = read_decision(header, architecture);
  GgufModel gguf = read_gguf_decoder(header, architecture);
  if (!decision.is_null()) gguf.model.config["decision"] = std::move(decision);
  return gguf;
}

}  // namespace

GgufModel read_gguf_model(const GgufHeader& header) {
  if (header.count("split.count", 1) > 1) {
    throw bad_model(header.file() +
                    " is one part of a split GGUF model. Join the parts with `llama-gguf-split "
                    "--merge`.");
  }
  GgufModel gguf = read_architecture(header, header.text("general.architecture"));
  if (header.has("general.name")) gguf.model.config["_name_or_path"] = header.text("general.name");
  return gguf;
}

}  // namespace offhand::convert
