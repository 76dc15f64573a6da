#include "convert/kev_head.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "convert/torch_file.h"

namespace offhand::convert {

KevHead read_kev_head(std::string_view bytes) {
  const TorchFile file(kKevHeadFile, bytes);
  const Pickled& saved = file.root();
  if (saved["special_embeddings"].number != 0) {
    throw bad_model("This Kev was trained with special_embeddings, which is not supported.");
  }
  KevHead head;
  for (const char* name : {"q.weight", "q.bias", "k.weight", "k.bias"}) {
    head.tensors.push_back(file.tensor(saved["head"][name], std::string("head.") + name));
  }
  const Pickled& given = saved["temperature"];
  const double temperature = given.kind == Pickled::Kind::none ? 1 : given.number;
  if (!std::isfinite(temperature) || temperature <= 0) {
    throw damaged(kKevHeadFile, "its temperature is not a positive number");
  }
  const std::vector<std::uint64_t>& shape = head.tensors.front().shape;
  head.decision = {{"type", "kev"}, {"head_dim", shape.empty() ? 0 : shape.front()}};
  for (const char* type : {"choice", "score", "noul"}) {
    head.decision["temperatures"][type] = temperature;
  }
  if (saved["option_isolation"].number != 0) head.decision["option_isolation"] = true;
  head.base_revision = saved["base_revision"].text;
  if (!std::ranges::all_of(head.base_revision, [](char c) { return c > ' ' && c <= '~'; })) {
    throw damaged(kKevHeadFile, "its base_revision is garbled");
  }
  head.needs_lora = saved["weights"].text != "full";
  return head;
}

void make_kev(SourceModel& model, Json decision) {
  const Json type = model.config.value("model_type", Json());
  if (type != Json("qwen3") && type != Json("qwen3_5")) {
    throw bad_model("Kev's head needs a qwen3 or qwen3_5 model, and this one is " + type.dump() +
                    ".");
  }
  model.config["decision"] = std::move(decision);
  model.config["tie_word_embeddings"] = true;
  model.chat = nullptr;
}

}  // namespace offhand::convert
