#include "arch/pooling.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <string>
#include <string_view>

#include "base/error.h"

namespace offhand::arch {
namespace {

// `names` are in the order of the enum.
template <class Enum>
Enum named_in(std::initializer_list<std::string_view> names, const std::string& name) {
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<Enum>(found - names.begin());
  throw bad_model("This version cannot make an embedding with \"" + name + "\".");
}

void to_unit_length(std::span<float> values) {
  const float length = std::max(std::sqrt(kernels::dot(values, values.data())), 1e-12F);
  for (float& value : values) value /= length;
}

// It runs once a text, which is too little work for the matrix product.
std::vector<float> through_dense(const nn::Linear& dense, const std::vector<float>& input) {
  std::vector<float> output(dense.outputs());
  std::vector<float> row(dense.inputs());
  for (std::size_t i = 0; i < output.size(); ++i) {
    dense.weights->read_row(i, row);
    output[i] = kernels::dot(row, input.data()) + (dense.bias != nullptr ? dense.bias[i] : 0);
  }
  return output;
}

}  // namespace

Pooling::Pooling(const Config& embedding, const weights::TensorStore& tensors, std::size_t width)
    : width_(width), includes_prompt_(embedding.flag("include_prompt", true)) {
  for (const std::string& name : embedding.texts("pooling")) {
    modes_.push_back(named_in<Mode>(
        {"cls", "max", "mean", "mean_sqrt_len_tokens", "weightedmean", "lasttoken"}, name));
  }
  if (modes_.empty()) modes_.push_back(Mode::mean);
  std::size_t size = modes_.size() * width;
  for (const std::string& name : embedding.texts("layers")) {
    Layer layer{{}, named_in<Step>({"identity", "tanh", "relu", "gelu", "normalize"}, name)};
    if (layer.then != Step::normalize) {
      layer.dense = nn::Linear::load(tensors, "dense." + std::to_string(layers_.size()), 0, size);
      size = layer.dense->outputs();
    }
    layers_.push_back(layer);
  }
  dimensions_ = std::min(size, embedding.size("dimensions", size));
}

void Pooling::pool(Mode mode, std::span<const float> states, std::size_t first,
                   std::span<float> out) const {
  const std::size_t rows = states.size() / width_;
  if (mode == Mode::cls || mode == Mode::last_token) {
    std::copy_n(&states[(mode == Mode::cls ? first : rows - 1) * width_], width_, out.begin());
    return;
  }
  if (mode == Mode::max) std::ranges::fill(out, -INFINITY);
  float total = 0;
  for (std::size_t row = first; row < rows; ++row) {
    const float weight = mode == Mode::weighted_mean ? static_cast<float>(row + 1) : 1;
    const float* state = &states[row * width_];
    for (std::size_t i = 0; i < width_; ++i) {
      out[i] = mode == Mode::max ? std::max(out[i], state[i]) : out[i] + weight * state[i];
    }
    total += weight;
  }
  // Where only the direction counts, a division would add nothing but rounding.
  if (mode == Mode::max || (modes_.size() == 1 && layers_.empty())) return;
  for (float& value : out) value /= mode == Mode::mean_sqrt_len ? std::sqrt(total) : total;
}

std::vector<float> Pooling::apply(std::span<const float> states, std::size_t prompt_tokens) const {
  const std::size_t first =
      includes_prompt_ ? 0 : std::min(prompt_tokens, states.size() / width_ - 1);
  std::vector<float> values(modes_.size() * width_);
  for (std::size_t i = 0; i < modes_.size(); ++i) {
    pool(modes_[i], states, first, {&values[i * width_], width_});
  }
  for (const auto& [dense, then] : layers_) {
    if (dense) values = through_dense(*dense, values);
    if (then == Step::normalize) {
      to_unit_length(values);
    } else if (then == Step::tanh) {
      for (float& value : values) value = std::tanh(value);
    } else if (then != Step::identity) {
      using kernels::Activation;
      kernels::activate(then == Step::relu ? Activation::relu : Activation::gelu_erf, values,
                        nullptr, values.data());
    }
  }
  values.resize(dimensions_);
  to_unit_length(values);
  return values;
}

}  // namespace offhand::arch
