#include "convert/gguf_tokenizer.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>

#include "convert/source_file.h"

namespace offhand::convert {
namespace {

constexpr const char* kTokens = "tokenizer.ggml.tokens";

// Values of tokenizer.ggml.token_type.
constexpr double kNormal = 1, kUnknown = 2, kControl = 3, kUserDefined = 4, kUnused = 5;

// A file has keys for only a few end tokens. These end a text or a turn, or part the files of code.
// clang-format off
constexpr auto kEndSpellings = std::to_array<std::string_view>({
    "<|call|>", "<|calls|>", "<|end_of_text|>", "<|endoftext|>", "<|end|>", "<|eom_id|>",
    "<|eot_id|>", "<|eot|>", "<|file_sep|>", "<|fim_pad|>", "<|fim_repo|>", "<|flush|>",
    "<|im_end|>", "<|repo_name|>", "<|return|>", "<|tool_response>", "</s>", "<EOT>", "<PAD>",
    "<REPO>", "<end_of_turn>", "<end_of_utterance>", "<eos>", "<fim-pad>", "<fim-repo>",
    "<fim_pad>", "<reponame>", "<turn|>", "<｜end▁of▁sentence｜>", "[EOS]", "[EOT]", "[PAD]",
    "[e~[", "_<EOT>",
});
// clang-format on

// GGUF keeps only a name for the steps that come before the merges.
struct PreTokenizerKind {
  std::string_view name;
  std::string_view pattern;  // Empty for GPT-2's, which the ByteLevel step applies by itself.
  bool splits_digits = false;
  bool normalizes = false;
  bool is_llama3 = false;     // It takes whole words from the vocabulary, and begins with a token.
  bool is_encoder = false;    // Its reader places the special tokens.
  bool marks_spaces = false;  // It merges characters, with ▁ for a space, and falls back to bytes.
};

constexpr std::string_view kQwen2Pattern =
    R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)";
constexpr std::string_view kQwen35Pattern =
    R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?[\p{L}\p{M}]+|\p{N}| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)";
constexpr std::string_view kLlama3Pattern =
    R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)";

constexpr auto kPreTokenizers = std::to_array<PreTokenizerKind>({
    {.name = "gpt-2", .pattern = ""},
    {.name = "smollm", .pattern = "", .splits_digits = true},
    {.name = "qwen2", .pattern = kQwen2Pattern, .normalizes = true},
    {.name = "deepseek-r1-qwen", .pattern = kQwen2Pattern, .normalizes = true},
    {.name = "llama-bpe", .pattern = kLlama3Pattern, .is_llama3 = true},
    {.name = "qwen35", .pattern = kQwen35Pattern, .normalizes = true},
    {.name = "modern-bert", .pattern = "", .normalizes = true, .is_encoder = true},
    {.name = "mmbert", .pattern = "", .is_encoder = true, .marks_spaces = true},
});

const PreTokenizerKind& read_kind(const GgufHeader& header) {
  const std::string kind = header.text("tokenizer.ggml.model");
  if (kind != "gpt2") {
    throw bad_model("The tokenizer of " + header.file() + " is of the kind \"" + kind +
                    "\". From GGUF, Offhand reads only BPE (\"gpt2\").");
  }
  const std::string name = header.text("tokenizer.ggml.pre");
  std::string known;
  for (const PreTokenizerKind& kind : kPreTokenizers) {
    if (kind.name == name) return kind;
    known += (known.empty() ? "" : ", ") + std::string(kind.name);
  }
  throw bad_model("The pre-tokenizer \"" + name + "\" of " + header.file() +
                  " is not supported. These are: " + known + ".");
}

std::string quote(std::string_view text) {
  return Json(text).dump();
}

std::string flag(bool value) {
  return value ? "true" : "false";
}

std::string byte_level(bool splits) {
  return R"({"type":"ByteLevel","add_prefix_space":false,"trim_offsets":false,"use_regex":)" +
         flag(splits) + "}";
}

std::string normalizer(const PreTokenizerKind& kind) {
  if (kind.marks_spaces) return R"({"type":"Replace","pattern":{"String":" "},"content":"▁"})";
  return kind.normalizes ? R"({"type":"NFC"})" : "null";
}

std::string decoder(const PreTokenizerKind& kind) {
  if (!kind.marks_spaces) return byte_level(true);
  return R"({"type":"Sequence","decoders":[{"type":"Replace","pattern":{"String":"▁"},)"
         R"("content":" "},{"type":"ByteFallback"},{"type":"Fuse"}]})";
}

std::string pre_tokenizer(const PreTokenizerKind& kind) {
  if (kind.marks_spaces) {
    return R"({"type":"Metaspace","replacement":"▁","prepend_scheme":"always","split":true})";
  }
  std::string steps;
  if (kind.splits_digits) add_item(steps, R"({"type":"Digits","individual_digits":true})");
  if (!kind.pattern.empty()) {
    add_item(steps, R"({"type":"Split","behavior":"Isolated","invert":false,"pattern":{"Regex":)" +
                        quote(kind.pattern) + "}}");
  }
  add_item(steps, byte_level(kind.pattern.empty()));
  return R"({"type":"Sequence","pretokenizers":[)" + steps + "]}";
}

std::string post_processor(const GgufHeader& header, const PreTokenizerKind& kind) {
  if (kind.is_encoder) return "null";
  if (header.count("tokenizer.ggml.add_bos_token", kind.is_llama3 ? 1 : 0) == 0) return "null";
  const std::string id = std::to_string(header.count("tokenizer.ggml.bos_token_id"));
  const std::string bos = quote(gguf_special_token(header, "bos"));
  const std::string steps =
      R"([{"SpecialToken":{"id":)" + bos + R"(,"type_id":0}},{"Sequence":{"id":"A","type_id":0}}])";
  return R"({"type":"TemplateProcessing","single":)" + steps + R"(,"pair":)" + steps +
         R"(,"special_tokens":{)" + bos + R"(:{"id":)" + bos + R"(,"ids":[)" + id +
         R"(],"tokens":[)" + bos + "]}}}";
}

std::string model_settings(const GgufHeader& header, const PreTokenizerKind& kind) {
  if (!kind.marks_spaces) return R"("ignore_merges":)" + flag(kind.is_llama3);
  const std::string unknown = gguf_special_token(header, "unknown");
  return R"("byte_fallback":true,"fuse_unk":true,"unk_token":)" +
         (unknown.empty() ? "null" : quote(unknown));
}

// llama.cpp writes the ▁ of an added token as a space.
std::string with_space_marks(std::string_view text) {
  std::string marked;
  for (const char character : text) marked += character == ' ' ? "▁" : std::string(1, character);
  return marked;
}

std::string added_token(std::size_t id, std::string_view text, bool is_special) {
  return R"({"id":)" + std::to_string(id) + R"(,"content":)" + quote(text) +
         R"(,"single_word":false,"lstrip":false,"rstrip":false,"normalized":false,"special":)" +
         flag(is_special) + "}";
}

}  // namespace

std::string gguf_special_token(const GgufHeader& header, const std::string& kind) {
  const std::string key = "tokenizer.ggml." + kind + "_token_id";
  if (!header.has(key)) return "";
  const std::vector<std::string_view> tokens = header.texts(kTokens);
  const std::uint32_t id = header.count(key);
  if (id >= tokens.size()) throw damaged(header.file(), "its " + key + " is not in its vocabulary");
  return std::string(tokens[id]);
}

std::string gguf_tokenizer_json(const GgufHeader& header) try {
  const PreTokenizerKind& kind = read_kind(header);
  const std::vector<std::string_view> tokens = header.texts(kTokens);
  const std::vector<double> types = header.numbers("tokenizer.ggml.token_type");
  if (types.size() != tokens.size()) {
    throw damaged(header.file(), "its tokens and their types differ in number");
  }
  std::string vocabulary;
  std::string added;
  for (std::size_t id = 0; id < tokens.size(); ++id) {
    if (types[id] == kUnused) continue;  // Padding, up to the rows of the embedding.
    const bool is_added =
        types[id] == kUnknown || types[id] == kControl || types[id] == kUserDefined;
    const std::string text =
        is_added && kind.marks_spaces ? with_space_marks(tokens[id]) : std::string(tokens[id]);
    add_item(vocabulary, quote(text) + ":" + std::to_string(id));
    if (is_added) add_item(added, added_token(id, text, types[id] != kUserDefined));
  }
  std::string merges;
  for (const std::string_view merge : header.texts("tokenizer.ggml.merges")) {
    add_item(merges, quote(merge));
  }

  std::string json = R"({"version":"1.0","added_tokens":[)" + added + "]";
  json += R"(,"normalizer":)" + normalizer(kind);
  json += R"(,"pre_tokenizer":)" + pre_tokenizer(kind);
  json += R"(,"post_processor":)" + post_processor(header, kind);
  json += R"(,"decoder":)" + decoder(kind);
  json += R"(,"model":{"type":"BPE",)" + model_settings(header, kind);
  json += R"(,"vocab":{)" + vocabulary + R"(},"merges":[)" + merges + "]}}";
  return json;
} catch (const Json::type_error&) {
  throw damaged(header.file(), "one of its tokens is not UTF-8 text");
}

Json gguf_end_tokens(const GgufHeader& header) {
  std::vector<std::uint32_t> ids;
  const auto add = [&](std::uint32_t id) {
    if (std::ranges::find(ids, id) == ids.end()) ids.push_back(id);
  };
  for (const char* kind : {"eos", "eot", "eom", "fim_pad", "fim_rep", "fim_sep"}) {
    const std::string key = "tokenizer.ggml." + std::string(kind) + "_token_id";
    if (header.has(key)) add(header.count(key));
  }
  const std::vector<std::string_view> tokens = header.texts(kTokens);
  const std::vector<double> types = header.numbers("tokenizer.ggml.token_type");
  const auto has = [&](std::string_view text) { return std::ranges::count(tokens, text) > 0; };
  // In these chat formats <|end|> parts the messages of one reply.
  const bool has_channels =
      (has("<|return|>") && has("<|call|>")) || (has("<|calls|>") && has("<|flush|>"));
  for (std::uint32_t id = 0; id < std::min(tokens.size(), types.size()); ++id) {
    const std::string_view text = tokens[id];
    // Some files fail to mark their control tokens, but Qwen's ordinary </s> is part of HTML.
    const bool is_text = types[id] == kNormal && !text.starts_with("<|");
    if (is_text || types[id] == kUnused || (has_channels && text == "<|end|>")) continue;
    if (std::ranges::find(kEndSpellings, text) != kEndSpellings.end()) add(id);
  }
  return ids;
}

Json gguf_chat(const GgufHeader& header) {
  if (!header.has("tokenizer.chat_template")) return nullptr;
  return {{"template", header.text("tokenizer.chat_template")},
          {"bos_token", gguf_special_token(header, "bos")},
          {"eos_token", gguf_special_token(header, "eos")}};
}

}  // namespace offhand::convert
