// Llama (Touvron et al. 2023), which with biases on q, k and v is Qwen2, and with a norm on each
// query and key head is Qwen3.
#include <algorithm>

#include "arch/decoder.h"
#include "base/error.h"

namespace offhand::arch {
namespace {

constexpr std::size_t kLlamaContext = 2048;

}  // namespace

DecoderShape llama_shape(const Config& config, std::size_t context_length) {
  DecoderShape shape;
  shape.width = config.size("hidden_size");
  shape.hidden = config.size("intermediate_size");
  shape.layers = config.size("num_hidden_layers", {}, kMaxLayers);
  shape.context = std::min(context_length == 0 ? kLlamaContext : context_length,
                           config.size("max_position_embeddings", kLlamaContext, 1 << 24));
  shape.heads = config.size("num_attention_heads", {}, 256);
  shape.keys = checked_heads(config.size("num_key_value_heads", shape.heads),
                             config.size("head_dim", shape.width / shape.heads));
  shape.keys.exact = config.flag(kUnquantized, false);
  shape.rotary_size = shape.keys.size;
  shape.has_head_norms = config.text("model_type", "") == "qwen3";
  if (shape.heads % shape.keys.heads != 0) {
    throw bad_model("The model's key heads do not divide its heads.");
  }
  if (config.flag("use_sliding_window", false)) {
    throw bad_model("This version cannot run layers with sliding-window attention.");
  }
  return shape;
}

const Architecture kLlama = decoder_architecture<llama_shape>(/*runs_on_gpu=*/true);

}  // namespace offhand::arch
