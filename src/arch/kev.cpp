#include "arch/kev.h"

#include <cmath>

#include "base/error.h"

namespace offhand::arch {
namespace {

// The longest state that Kev on Qwen3.5 was validated with, and room for a question.
constexpr std::size_t kQwen35Context = 8192 + 1024;
// Every layer of Qwen3 keeps keys and values, which take nine times the memory for each token.
constexpr std::size_t kQwen3Context = 4096;
// Those of a question's options, and its own.
constexpr std::size_t kMostStates = 256;

DecoderShape shape_of(const Config& config, std::size_t context_length) {
  if (config.section("decision").flag("option_isolation", false)) {
    throw bad_model("This version cannot run a Kev that was trained with option_isolation.");
  }
  const std::string base = config.text("model_type", "");
  const bool is_default = context_length == 0;
  if (base == "qwen3_5") return qwen35_shape(config, is_default ? kQwen35Context : context_length);
  if (base == "qwen3") return llama_shape(config, is_default ? kQwen3Context : context_length);
  throw bad_model("This version runs Kev on Qwen3 and Qwen3.5, and not on \"" + base + "\".");
}

std::size_t head_size(const Config& config) {
  return config.section("decision").size("head_dim", 256, 4096);
}

Footprint kev_footprint(const Config& config, std::size_t context_length) {
  const DecoderShape shape = shape_of(config, context_length);
  Footprint footprint = Decoder::footprint(shape);
  footprint.job_bytes += kMostStates * shape.width * sizeof(float);
  return footprint;
}

std::unique_ptr<Network> create_kev(const Config& config, const weights::TensorStore& tensors,
                                    nn::Workspace& workspace, std::size_t context_length) {
  return std::make_unique<Kev>(config, tensors, workspace, context_length);
}

}  // namespace

Kev::Kev(const Config& config, const weights::TensorStore& tensors, nn::Workspace& workspace,
         std::size_t context_length)
    : decoder_(config, shape_of(config, context_length), tensors, workspace),
      workspace_(workspace),
      query_(nn::Linear::load(tensors, "head.q", head_size(config), decoder_.width())),
      key_(nn::Linear::load(tensors, "head.k", head_size(config), decoder_.width())) {}

Task<Floats> Kev::point(std::span<const TokenId> text, std::size_t shared,
                        std::vector<std::size_t> ends) {
  Floats logits(ends.size());
  for (std::size_t& end : ends) end += shared;
  ends.push_back(text.size() - 1);
  co_await decoder_.read_states(text, shared, std::move(ends));

  const auto project = [this](const nn::Linear& layer, std::size_t index, Floats& out) {
    const float* state = &decoder_.states()[index * decoder_.width()];
    nn::project(workspace_, 1, nn::rows_of(state), {layer.into(out.data())});
  };
  Floats query(query_.outputs());
  Floats key(key_.outputs());
  project(query_, logits.size(), query);
  for (std::size_t i = 0; i < logits.size(); ++i) {
    project(key_, i, key);
    logits[i] = kernels::dot(key, query.data()) / std::sqrt(static_cast<float>(key.size()));
  }
  co_return logits;
}

const Architecture kKev = {.embeds = false,
                           .scores = false,
                           .generates = false,
                           .footprint = kev_footprint,
                           .create = create_kev};

}  // namespace offhand::arch
