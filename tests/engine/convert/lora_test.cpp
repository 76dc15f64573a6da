// Whole checkpoints are checked against PyTorch in tests/parity.
#include <doctest/doctest.h>

#include "model_files.h"

using namespace offhand;
using namespace offhand::test;
using doctest::Contains;
using doctest::String;

namespace {

Tensor factor(const std::string& name, const std::vector<std::uint64_t>& shape,
              const std::vector<float>& values) {
  return {"base_model.model." + name + ".weight", shape, bytes_of(values)};
}

std::vector<Tensor> factors(const std::string& layer = "layers.0.mlp.up_proj") {
  return {factor(layer + ".lora_B", {2, 4}, {1, 0, 0, 0, 0, 1, 0, 1}),
          factor(layer + ".lora_A", {4, 3}, {1, 2, 3, 1, 0, 0, 9, 9, 9, 0, 0, 1})};
}

Conversion merging(const std::vector<Tensor>& adapter, const char* changes = "{}") {
  Conversion job{{safetensors(adapter),
                  safetensors({{"model.layers.0.mlp.up_proj.weight", {2, 3}, counting_floats(6)},
                               {"model.norm.weight", {3}, counting_floats(3)}})}};
  Json config = parse_json(R"({"peft_type": "LORA", "r": 4, "lora_alpha": 8, "use_dora": false,
                              "rank_pattern": {}, "modules_to_save": null})");
  config.update(parse_json(changes));
  job.texts["adapter_config.json"] = config.dump();
  job.chunk = 5;
  return job;
}

}  // namespace

TEST_CASE("a LoRA is added to its base's rows, whether or not it names the whole model") {
  const std::string merged = bytes_of<float>({2, 5, 8, 5, 4, 7}) + counting_floats(3);
  CHECK(converted(merging(factors())).weights == merged);
  CHECK(converted(merging(factors("model.layers.0.mlp.up_proj"))).weights == merged);
  CHECK(converted(merging(factors(), R"({"use_rslora": true, "lora_alpha": 4})")).weights ==
        merged);
  CHECK(converted(merging(factors())).table() ==
        "model.layers.0.mlp.up_proj.weight:32 model.norm.weight:32");
}

TEST_CASE("an adapter that a sum would not reproduce is refused by name") {
  CHECK(why(merging(factors(), R"({"use_dora": true})")) == Contains("use_dora"));
  CHECK(why(merging(factors(), R"({"alpha_pattern": {"a": 1}})")) == Contains("alpha_pattern"));
  CHECK(why(merging(factors(), R"({"init_lora_weights": "pissa"})")) == Contains("pissa"));
  CHECK(why(merging(factors(), R"({"peft_type": "IA3"})")) == Contains("IA3"));
  CHECK(why(merging({factor("embed_tokens", {1}, {1})})) == Contains("embed_tokens"));
}

TEST_CASE("a LoRA that does not fit its base or its settings is refused") {
  CHECK(why(merging(factors("layers.1.mlp.up_proj"))) ==
        Contains("the base has no model.layers.1"));
  CHECK(why(merging(factors("norm"))) == Contains("another shape"));
  CHECK(why(merging({factors()[0]})) == Contains("two factors of rank 4"));
  CHECK(why(merging(factors(), R"({"r": 2})")) == Contains("two factors of rank 2"));
  CHECK(why(merging(factors(), R"({"r": 0})")) == Contains("from 1 to 512"));
  CHECK(why(merging({})) == Contains("no update"));
}
