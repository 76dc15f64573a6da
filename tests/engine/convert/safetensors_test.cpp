#include <doctest/doctest.h>

#include <random>

#include "model_files.h"

using namespace offhand;
using namespace offhand::test;
using doctest::Contains;
using doctest::String;

namespace {

Tensor matrix(const std::string& name, std::uint64_t rows = 2, std::uint64_t cols = 64) {
  return {name, {rows, cols}, counting_floats(rows * cols)};
}

Conversion of_type(const std::string& config, const std::vector<Tensor>& tensors) {
  Conversion job{{safetensors(tensors)}};
  job.texts["config.json"] = config;
  return job;
}

}  // namespace

TEST_CASE("F32, F16 and BF16 are read exactly from unaligned data") {
  const Component component = converted({{safetensors({
      {"a", {2}, bytes_of<float>({1.5F, -2})},
      {"b", {4}, bytes_of<std::uint16_t>({0x3c00, 0xc100, 0x0001, 0x7bff}), "F16"},
      {"c", {2}, bytes_of<std::uint16_t>({0x3f80, 0xc2f7}), "BF16"},
  })}});
  CHECK(component.tokenizer == "{}");
  CHECK(component.weights == bytes_of<float>({1.5F, -2, 1, -2.5F, 0x1p-24F, 65504, 1, -123.5F}));
}

TEST_CASE("the result depends neither on chunk size nor on sharding") {
  const std::vector<Tensor> tensors = {matrix("a", 3), matrix("x.inv_freq"), matrix("b", 5, 128)};
  const Component whole = converted({{safetensors(tensors)}});
  CHECK(whole.table() == "a:7 b:7");
  for (const std::size_t chunk : {1, 7, 256, 257}) {
    Conversion job{{safetensors({tensors[0], tensors[1]}), safetensors({tensors[2]})}};
    job.chunk = chunk;
    const Component sharded = converted(job);
    CHECK(sharded.description == whole.description);
    CHECK(sharded.weights == whole.weights);
  }
}

TEST_CASE("the first matching rule picks a matrix's encoding") {
  Conversion job{{safetensors({matrix("mlp.up"),
                               matrix("mlp.down"),
                               matrix("head"),
                               matrix("q"),
                               matrix("odd", 2, 40),
                               {"mlp.bias", {64}, counting_floats(64)}})}};
  job.rules = parse_json(
      R"([{"match":"up","bits":4,"block":32},{"match":"mlp","bits":5},{"match":"head","bits":32}])");
  CHECK(converted(job).table() == "mlp.up:4b mlp.down:5 head:32 q:7 odd:32 mlp.bias:32");
  for (const char* rule : {R"([{"bits":8}])", R"([{"bits":4,"blocks":32}])", "[{}]", "[7]"}) {
    job.rules = parse_json(rule);
    CHECK(why(job) == Contains("encoding rule"));
  }
}

TEST_CASE("BERT loses its prefix and its heads, and keeps small tables in float") {
  const Conversion job =
      of_type(R"({"model_type":"bert"})",
              {{"bert.embeddings.position_ids", {1, 2}, std::string(16, 0), "I64"},
               matrix("bert.embeddings.position_embeddings.weight"),
               {"bert.embeddings.LayerNorm.gamma", {2}, counting_floats(2)},
               matrix("bert.encoder.w"),
               matrix("bert.pooler.dense.weight"),
               matrix("cls.predictions.decoder.weight")});
  CHECK(converted(job).table() ==
        "embeddings.position_embeddings.weight:32 embeddings.LayerNorm.weight:32 encoder.w:7");
}

TEST_CASE("tied embeddings are stored once, whichever copies the file has") {
  const std::vector<Tensor> t5 = {matrix("decoder.embed_tokens.weight"),
                                  matrix("encoder.embed_tokens.weight"), matrix("lm_head.weight")};
  CHECK(converted(of_type(R"({"model_type":"t5"})", t5)).table() == "shared.weight:7");
  CHECK(converted(of_type(R"({"model_type":"t5","tie_word_embeddings":false})", t5)).table() ==
        "shared.weight:7 lm_head.weight:7");
  CHECK(
      converted(of_type(R"({"model_type":"qwen3","tie_word_embeddings":true})", {t5[2]})).table() ==
      "model.embed_tokens.weight:7");
}

TEST_CASE("a tied copy that differs is found, wherever it lies and however it arrives") {
  const Tensor other{"encoder.embed_tokens.weight", {2, 64}, counting_floats(128, 1)};
  Conversion job = of_type(R"({"model_type":"t5"})", {matrix("shared.weight"), other});
  job.chunk = 7;
  CHECK(why(job) == Contains("encoder.embed_tokens.weight differs from shared.weight"));
  job.files = {safetensors({{"lm_head.weight", other.shape, other.data}}),
               safetensors({matrix("shared.weight")})};
  CHECK_THROWS_WITH(converted(job), Contains("lm_head.weight differs"));
}

TEST_CASE("a Flan-T5 that Transformers 5 has saved keeps its own head") {
  const Component component = converted(
      of_type(R"({"model_type":"t5","tie_word_embeddings":true,"scale_decoder_outputs":false})",
              {matrix("shared.weight"), matrix("lm_head.weight")}));
  CHECK(component.table() == "shared.weight:7 lm_head.weight:7");
  CHECK(component.description["config"]["tie_word_embeddings"] == false);
}

TEST_CASE("the chat template and end tokens are found wherever a folder keeps them") {
  Conversion job{{safetensors({matrix("a")})}};
  CHECK_FALSE(converted(job).description.contains("chat"));
  job.texts["generation_config.json"] = "\xEF\xBB\xBF{\"eos_token_id\":[1,2]}";
  job.texts["tokenizer_config.json"] = R"({"bos_token":null,"eos_token":{"content":"</s>"},
    "chat_template":[{"name":"rag","template":"no"},{"name":"default","template":"listed"}]})";
  CHECK(converted(job).description["config"]["eos_token_id"].dump() == "[1,2]");
  CHECK(converted(job).description["chat"].dump() ==
        R"({"template":"listed","bos_token":"","eos_token":"</s>"})");
  job.texts["chat_template.jinja"] = "own file";
  CHECK(converted(job).description["chat"]["template"] == "own file");
  job.texts["chat_template.jinja"] = "caf\xE9";
  CHECK(why(job) == Contains("not UTF-8"));
}

TEST_CASE("what is saved in a model's place is named") {
  CHECK(why({{""}}) == Contains("is empty"));
  CHECK(why({{"\n<!DOCTYPE html><title>404</title>"}}) == Contains("web page"));
  CHECK(why({{"version https://git-lfs.github.com/spec/v1\noid sha256:0"}}) == Contains("Git LFS"));
  CHECK(why({{"PK\x03\x04 archive/data.pkl"}}) == Contains("PyTorch"));
  CHECK(why({{"Entry not found"}}) == Contains("not a safetensors, GGUF or .cact file"));
  Conversion job{{safetensors({matrix("a")})}};
  job.texts["tokenizer.json"] = "<html>";
  CHECK(why(job) == Contains("tokenizer.json is a web page"));
  job.texts.erase("tokenizer.json");
  CHECK(why(job) == Contains("needs its tokenizer.json"));
}

TEST_CASE("a model of another kind is refused from its header") {
  CHECK(why(of_type(R"({"model_type":"gpt2"})", {matrix("a")})) == Contains("\"gpt2\" is not"));
  CHECK(why(of_type("{}", {matrix("a")})) == Contains("model_type"));
  CHECK(why(of_type(R"({"model_type":"llama","quantization_config":{}})", {matrix("a")})) ==
        Contains("already quantized"));
  CHECK(why({{safetensors({{"a", {1}, "x", "F8_E4M3"}})}}) == Contains("F8_E4M3"));
  CHECK(why({{safetensors({{"a", {1, 1, 1}, counting_floats(1)}})}}) == Contains("nor a matrix"));
}

TEST_CASE("a damaged safetensors file is refused with its cause") {
  const auto with_entries = [](const std::string& entries) {
    return why({{safetensors_with("{" + entries + "}", counting_floats(4))}});
  };
  const std::string two_floats = R"({"dtype":"F32","shape":[2],"data_offsets":[0,8]})";
  CHECK(with_entries("\"a\":" + two_floats + ",\"b\":" + two_floats) == Contains("overlaps"));
  CHECK(with_entries(R"("a":{"dtype":"F32","shape":[3],"data_offsets":[0,8]})") ==
        Contains("does not match"));
  CHECK(
      with_entries(R"("a":{"dtype":"F32","shape":[4294967296,4294967296],"data_offsets":[0,0]})") ==
      Contains("does not match"));
  CHECK(with_entries(R"("a":{"dtype":"F32","shape":[-1]})") == Contains("lacks a valid"));
  CHECK(with_entries("") == Contains("no weights"));
  CHECK(why({{bytes_of<std::uint64_t>(1ULL << 40) + "{}"}}) ==
        Contains("1099511627776 bytes long"));
  CHECK(why({{safetensors({matrix("a")}), safetensors({matrix("a")})}}) == Contains("twice"));
  CHECK(why({{safetensors({{"a", {1}, bytes_of<std::uint16_t>(0x7c00), "F16"}})}}) ==
        Contains("not finite"));
}

TEST_CASE("a safetensors file that is cut anywhere says so, whether or not its size is known") {
  const std::string file = safetensors({matrix("a"), matrix("b")});
  for (std::size_t length = 1; length < file.size(); length += 13) {
    Conversion job{{file.substr(0, length)}};
    job.sizes_known = length % 2 == 0;
    CHECK(why(job) == Contains("cut short"));
  }
}

TEST_CASE("a changed byte in a safetensors header is either harmless or a bad_model error") {
  const std::string file = safetensors({matrix("a"), matrix("b")});
  std::mt19937 random(1);
  for (int round = 0; round < 1000; ++round) {
    std::string changed = file;
    changed[random() % 180] = static_cast<char>(random());
    CHECK_NOTHROW(refusal({{changed}}));
  }
}
