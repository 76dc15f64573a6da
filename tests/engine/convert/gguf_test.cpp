// The values of every quantized type are checked against the `gguf` package in tests/parity.
#include <doctest/doctest.h>

#include <random>

#include "model_files.h"

using namespace offhand;
using namespace offhand::test;
using doctest::Contains;
using doctest::String;

namespace {

Json metadata(const std::string& architecture = "llama") {
  Json keys = parse_json(R"({
    "tokenizer.ggml.model": "gpt2", "tokenizer.ggml.pre": "llama-bpe",
    "tokenizer.ggml.tokens": ["<s>", "a", "\"", "a\"", "<think>", "[PAD5]"],
    "tokenizer.ggml.token_type": [3, 1, 1, 1, 4, 5], "tokenizer.ggml.merges": ["a \""],
    "tokenizer.ggml.bos_token_id": 0, "tokenizer.ggml.eos_token_id": 0,
    "tokenizer.ggml.eot_token_id": 4, "tokenizer.chat_template": "{{ messages }}"})");
  keys["general.architecture"] = architecture;
  keys[architecture + ".embedding_length"] = 8;
  keys[architecture + ".feed_forward_length"] = 16;
  keys[architecture + ".block_count"] = 1;
  keys[architecture + ".context_length"] = 128;
  keys[architecture + ".attention.head_count"] = 2;
  keys[architecture + ".attention.layer_norm_rms_epsilon"] = 0.5;
  return keys;
}

Tensor embedding() {
  return {"token_embd.weight", {6, 8}, counting_floats(48)};
}

Json qwen35_metadata() {
  Json keys = metadata("qwen35");
  keys.update(parse_json(R"({
    "general.name": "Tev1", "tokenizer.ggml.pre": "qwen35", "qwen35.block_count": 3,
    "qwen35.nextn_predict_layers": 1, "qwen35.attention.head_count_kv": [0, 1, 1],
    "qwen35.rope.dimension_count": 2, "qwen35.ssm.conv_kernel": 2, "qwen35.ssm.group_count": 1,
    "qwen35.ssm.state_size": 4, "qwen35.ssm.time_step_rank": 2, "qwen35.ssm.inner_size": 6})"));
  return keys;
}

Json laya_metadata() {
  Json keys = metadata("modern-bert");
  keys.update(parse_json(R"({
    "tokenizer.ggml.pre": "modern-bert", "modern-bert.block_count": 2,
    "modern-bert.context_length": 8192, "modern-bert.feed_forward_length": [16, 32],
    "modern-bert.decision.type": "laya", "modern-bert.decision.block_count": 1,
    "modern-bert.decision.max_head_tokens": 192, "tokenizer.ggml.mask_token_id": 4})"));
  return keys;
}

Json decision_of(const Json& keys) {
  return converted({{gguf(keys, {embedding()})}}).description["config"]["decision"];
}

String why_with(const std::string& key, const Json& value) {
  Json keys = metadata();
  keys[key] = value;
  if (value.is_null()) keys.erase(key);
  return why({{gguf(keys, {embedding()})}});
}

String why_with(const Tensor& tensor) {
  return why({{gguf(metadata(), {embedding(), tensor})}});
}

}  // namespace

TEST_CASE("a GGUF model also ends on the tokens that llama.cpp knows by their spelling") {
  const auto ends = [](const char* tokens, const char* types) {
    Json keys = metadata();
    keys.erase("tokenizer.ggml.eot_token_id");
    keys["tokenizer.ggml.fim_sep_token_id"] = 1;
    keys["tokenizer.ggml.tokens"] = parse_json(tokens);
    keys["tokenizer.ggml.token_type"] = parse_json(types);
    return converted({{gguf(keys, {embedding()})}}).description["config"]["eos_token_id"].dump();
  };
  CHECK(ends(R"(["<|im_end|>", "a", "<|endoftext|>", "<|im_start|>", "<|eom_id|>", "</s>"])",
             "[3, 3, 3, 3, 1, 1]") == "[0,1,2,4]");
  CHECK(ends(R"(["<s>", "a", "<|end|>", "</s>", "[PAD]", "b"])", "[3, 3, 4, 3, 5, 1]") ==
        "[0,1,2,3]");
  CHECK(ends(R"(["<s>", "a", "<|end|>", "<|return|>", "<|call|>", "b"])", "[3, 3, 3, 3, 3, 1]") ==
        "[0,1,3,4]");
}

TEST_CASE("GGUF metadata becomes Hugging Face's config, tokenizer and chat template") {
  const Component component = converted({{gguf(metadata(), {embedding()})}});
  const Json& config = component.description["config"];
  CHECK(config["vocab_size"] == 6);
  CHECK(config["head_dim"] == 4);
  CHECK(config["num_key_value_heads"] == 2);
  CHECK(config["tie_word_embeddings"] == true);
  CHECK(config["eos_token_id"].dump() == "[0,4]");
  CHECK(component.description["chat"].dump() ==
        R"({"template":"{{ messages }}","bos_token":"<s>","eos_token":"<s>"})");

  const Json tokenizer = parse_json(component.tokenizer);
  CHECK(tokenizer["model"]["vocab"].dump() == R"({"<s>":0,"a":1,"\"":2,"a\"":3,"<think>":4})");
  CHECK(tokenizer["added_tokens"][0]["special"] == true);
  CHECK(tokenizer["added_tokens"][1]["special"] == false);
  CHECK(tokenizer["post_processor"]["single"][0]["SpecialToken"]["id"] == "<s>");
}

TEST_CASE("llama's queries and keys are put back in order, and Qwen's are left alone") {
  const std::string stored = counting_floats(8);
  const std::string halves = bytes_of<float>({0, 2, 1, 3, 4, 6, 5, 7});
  const std::vector<Tensor> tensors = {embedding(),
                                       {"blk.10.attn_q.weight", {8, 1}, stored},
                                       {"blk.10.attn_k.bias", {8}, stored},
                                       {"blk.10.attn_v.bias", {8}, stored}};
  Conversion job{{gguf(metadata(), tensors)}};
  job.chunk = 5;
  CHECK(converted(job).weights == embedding().data + halves + halves + stored);
  CHECK(converted(job).table() ==
        "model.embed_tokens.weight:32 model.layers.10.self_attn.q_proj.weight:32 "
        "model.layers.10.self_attn.k_proj.bias:32 model.layers.10.self_attn.v_proj.bias:32");
  CHECK(converted({{gguf(metadata("qwen2"), tensors)}}).weights ==
        embedding().data + stored + stored + stored);
}

TEST_CASE("4-bit blocks stay blocks unless a rule says otherwise, and 8-bit ones do not") {
  Conversion job{{gguf(metadata(), {{"token_embd.weight", {6, 64}, std::string(12 * 34, 0), "8"},
                                    {"output.weight", {6, 64}, std::string(12 * 18, 0), "2"}})}};
  CHECK(converted(job).table() == "model.embed_tokens.weight:7 lm_head.weight:4b");
  job.rules = parse_json(R"([{"bits":32}])");
  CHECK(converted(job).table() == "model.embed_tokens.weight:32 lm_head.weight:32");
}

TEST_CASE("qwen35's changed values are restored, and its vision tower and extra layer dropped") {
  const std::string ones = bytes_of<float>({1, 1});
  const std::string zeros = bytes_of<float>({0, 0});
  const Component component =
      converted({{gguf(qwen35_metadata(), {embedding(),
                                           {"blk.0.attn_norm.weight", {2}, ones},
                                           {"blk.0.ssm_norm.weight", {2}, ones},
                                           {"blk.0.ssm_a", {2}, bytes_of<float>({-1, -1})},
                                           {"blk.0.ssm_dt", {2}, ones},
                                           {"blk.0.ssm_out.weight", {2, 1}, ones},
                                           {"blk.2.nextn.eh_proj.weight", {2}, ones},
                                           {"v.patch_embed.weight", {1, 1, 1, 2}, ones}})}});
  CHECK(component.weights == embedding().data + zeros + ones + zeros + ones + ones);
  CHECK(String(component.table().c_str()) ==
        Contains("A_log:32 model.layers.0.linear_attn.dt_bias:"));
  const Json& config = component.description["config"];
  CHECK(config["layer_types"].dump() == R"(["linear_attention","full_attention"])");
  CHECK(config["num_key_value_heads"] == 1);
  CHECK(config["partial_rotary_factor"] == 0.5);
  CHECK(config["linear_value_head_dim"] == 3);
  CHECK(config["_name_or_path"] == "Tev1");
}

TEST_CASE("a decision model's type and temperatures are carried, or its type is refused") {
  Json keys = qwen35_metadata();
  keys["qwen35.decision.type"] = "tev1";
  keys["qwen35.decision.temperature.choice.11"] = 0.5;
  keys["qwen35.decision.temperature.score.3_5"] = 2.0;
  CHECK(decision_of(keys).dump() ==
        R"({"type":"tev1","temperatures":{"choice:11+":0.5,"score:3-5":2.0}})");
  for (const std::string type : {"lev", "clef", "laya"}) {
    keys["qwen35.decision.type"] = type;
    CHECK(refusal({{gguf(keys, {embedding()})}}).find('"' + type + '"') != std::string::npos);
  }
  keys["qwen35.decision.type"] = "kev";
  CHECK(why({{gguf(keys, {embedding()})}}) == Contains("cls.output.weight"));
}

TEST_CASE("Laya's length follows from its other limit, and Julia is told by its template") {
  Json keys = laya_metadata();
  CHECK(decision_of(keys)["max_len"] == 512);
  CHECK(decision_of(keys)["mask_token"] == "<think>");
  keys["modern-bert.decision.max_head_tokens"] = 256;
  keys["tokenizer.chat_template.systemone"] = "{% else %}yes, the statement holds";
  CHECK(decision_of(keys)["max_len"] == 1024);
  CHECK(!decision_of(keys).contains("variant"));
  keys["tokenizer.chat_template.systemone"] = "{{ o.key }}";
  CHECK(decision_of(keys)["max_len"] == 8192);
  CHECK(decision_of(keys)["variant"] == "julia");
  keys.erase("modern-bert.decision.type");
  CHECK(why({{gguf(keys, {embedding()})}}) == Contains("plain modern-bert"));
}

TEST_CASE("a GGUF file that the engine cannot run says why") {
  CHECK(why_with("general.architecture", "gemma") == Contains("\"gemma\""));
  CHECK(why_with("tokenizer.ggml.model", "llama") == Contains("only BPE"));
  CHECK(why_with("tokenizer.ggml.pre", "tekken") == Contains("\"tekken\""));
  CHECK(why_with("split.count", 2) == Contains("split"));
  CHECK(why_with("llama.rope.dimension_count", 2) == Contains("rotary"));
  CHECK(why_with({"output.weight", {6, 256}, "", "10"}) == Contains("Q2_K"));
  CHECK(why_with({"blk.0.ffn_gate_inp.weight", {1}, "1234"}) == Contains("ffn_gate_inp"));
  const std::string file = gguf(metadata(), {embedding()});
  CHECK(why({{file, file}}) == Contains("cannot be combined"));
}

TEST_CASE("a damaged GGUF file is refused with its cause") {
  CHECK(why_with("llama.block_count", nullptr) == Contains("lacks the metadata key llama.block"));
  CHECK(why_with("llama.block_count", "two") == Contains("not of the type"));
  CHECK(why_with("general.alignment", 0) == Contains("alignment"));
  CHECK(why_with("tokenizer.ggml.bos_token_id", 6) == Contains("not in its vocabulary"));
  CHECK(why_with("tokenizer.ggml.merges", Json::array({"\xFF a"})) == Contains("not UTF-8"));
  CHECK(why_with({"output.weight", {6, 40}, "", "8"}) == Contains("6 by 40"));
  CHECK(why_with({"blk.0.attn_q.weight", {6, 8}, ""}) == Contains("6 by 8"));
  const std::string start = "GGUF" + bytes_of<std::uint32_t>(3);
  CHECK(why({{start + bytes_of<std::uint64_t>(1ULL << 60)}}) ==
        Contains("claims 1152921504606846976 tensors"));
}

TEST_CASE("a GGUF file that is cut anywhere says so") {
  const std::string file = gguf(metadata(), {embedding()});
  for (std::size_t length = 1; length < file.size(); ++length) {
    Conversion job{{file.substr(0, length)}};
    job.sizes_known = length % 2 == 0;
    CHECK(why(job) == Contains("cut short"));
  }
}

TEST_CASE("a changed byte in a GGUF file is either harmless or a bad_model error") {
  const std::string file =
      gguf(metadata(), {embedding(), {"blk.0.attn_q.weight", {8, 1}, counting_floats(8)}});
  std::mt19937 random(1);
  for (std::size_t at = 0; at < file.size(); ++at) {
    std::string changed = file;
    changed[at] = static_cast<char>(random());
    CHECK_NOTHROW(refusal({{changed}}));
  }
}
