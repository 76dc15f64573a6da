#include "nn/delta_net.h"

#include <array>
#include <cmath>

#include "kernels/delta_rule.h"
#include "kernels/pool.h"
#include "kernels/vector_ops.h"

namespace offhand::nn {
namespace {

using kernels::Activation;

float softplus(float x) {
  return x > 20 ? x : std::log(1 + std::exp(x));
}

}  // namespace

// The products of some rows' inputs.
struct DeltaNet::Chunk {
  std::size_t rows;
  const float* mixed;  // Queries, keys and values, after the rows of the history.
  float* gates;        // Replaced by the heads' outputs.
  const float* decays;
  const float* rates;
  float* matrices;  // The state of each value head.
};

DeltaNet::DeltaNet(const weights::TensorStore& tensors, const std::string& prefix,
                   std::size_t width, const Sizes& sizes, float epsilon)
    : sizes_(sizes),
      mixed_(Linear::load(tensors, prefix + "in_proj_qkv", sizes.channels(), width)),
      gate_(Linear::load(tensors, prefix + "in_proj_z", sizes.values(), width)),
      decay_(Linear::load(tensors, prefix + "in_proj_a", sizes.value_heads, width)),
      rate_(Linear::load(tensors, prefix + "in_proj_b", sizes.value_heads, width)),
      output_(Linear::load(tensors, prefix + "out_proj", width, sizes.values())),
      norm_(Norm::rms(tensors, prefix + "norm", sizes.value_size, epsilon)),
      decay_bias_(tensors.vector(prefix + "dt_bias", sizes.value_heads)),
      decay_scales_(sizes.value_heads),
      taps_(sizes.channels() * sizes.taps) {
  const float* logarithms = tensors.vector(prefix + "A_log", sizes.value_heads);
  for (std::size_t i = 0; i < sizes.value_heads; ++i) decay_scales_[i] = -std::exp(logarithms[i]);
  const float* by_channel = tensors.vector(prefix + "conv1d.weight", taps_.size());
  for (std::size_t i = 0; i < taps_.size(); ++i) {
    taps_[i % sizes.taps * sizes.channels() + i / sizes.taps] = by_channel[i];
  }
}

void DeltaNet::add(Workspace& workspace, std::size_t rows, const RowSource& input, float* state,
                   float* residual) const {
  const std::size_t history = sizes_.history();
  float* mixed = workspace.floats(history + rows * sizes_.row_floats());
  float* gates = mixed + history + rows * sizes_.channels();
  float* decays = gates + rows * sizes_.values();
  float* rates = decays + rows * sizes_.value_heads;
  project(
      workspace, rows, input,
      {mixed_.into(mixed + history), gate_.into(gates), decay_.into(decays), rate_.into(rates)});
  std::copy_n(state, history, mixed);
  std::copy_n(mixed + rows * sizes_.channels(), history, state);

  const Chunk chunk{rows, mixed, gates, decays, rates, state + history};
  const auto scratch = workspace.per_thread(rows * (2 * sizes_.key_size + sizes_.value_size));
  const auto run_heads = [&](std::size_t first, std::size_t last, std::size_t thread) {
    for (std::size_t head = first; head < last; ++head) {
      run_key_head(chunk, head, scratch.of(thread));
    }
  };
  kernels::parallel_for(sizes_.key_heads, 1, run_heads);
  project(workspace, rows, rows_of(gates), {output_.added_to(residual)});
}

void DeltaNet::convolve(const Chunk& chunk, std::size_t row, std::size_t channel,
                        std::span<float> out) const {
  const std::size_t stride = sizes_.channels();
  kernels::convolve(chunk.mixed + row * stride + channel, &taps_[channel], stride, sizes_.taps,
                    out);
  kernels::activate(Activation::silu, out, nullptr, out.data());
}

void DeltaNet::run_key_head(const Chunk& chunk, std::size_t key_head, float* scratch) const {
  const std::size_t key_size = sizes_.key_size;
  const std::size_t value_size = sizes_.value_size;
  std::array<kernels::DeltaStep, kMaxRows> steps;
  for (std::size_t row = 0; row < chunk.rows; ++row, scratch += 2 * key_size + value_size) {
    const std::span query(scratch, key_size);
    const std::span key(scratch + key_size, key_size);
    convolve(chunk, row, key_head * key_size, query);
    convolve(chunk, row, sizes_.keys() + key_head * key_size, key);
    kernels::set_length(query, 1 / std::sqrt(static_cast<float>(key_size)));
    kernels::set_length(key, 1);
    steps[row] = {
        query.data(), key.data(), scratch + 2 * key_size, 0, 0, kernels::dot(query, key.data())};
  }

  const std::size_t group = sizes_.value_heads / sizes_.key_heads;
  for (std::size_t member = 0; member < group; ++member) {
    const std::size_t head =
        sizes_.is_tiled ? member * sizes_.key_heads + key_head : key_head * group + member;
    for (std::size_t row = 0; row < chunk.rows; ++row) {
      kernels::DeltaStep& step = steps[row];
      convolve(chunk, row, 2 * sizes_.keys() + head * value_size, {step.value, value_size});
      const std::size_t at = row * sizes_.value_heads + head;
      const float power = decay_scales_[head] * softplus(chunk.decays[at] + decay_bias_[head]);
      // The floor keeps products clear of subnormal numbers, which are slow.
      step.decay = power < -30 ? 0 : std::exp(power);
      step.rate = 1 / (1 + std::exp(-chunk.rates[at]));
    }
    kernels::delta_rule({steps.data(), chunk.rows}, key_size, value_size,
                        chunk.matrices + head * key_size * value_size);
    for (std::size_t row = 0; row < chunk.rows; ++row) {
      float* gate = chunk.gates + row * sizes_.values() + head * value_size;
      norm_.apply(steps[row].value, steps[row].value);
      kernels::activate(Activation::silu, {gate, value_size}, steps[row].value, gate);
    }
  }
}

}  // namespace offhand::nn
