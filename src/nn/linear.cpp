#include "nn/linear.h"

#include <algorithm>

#include "kernels/pool.h"
#include "nn/adapter.h"
#include "nn/recording.h"

namespace offhand::nn {
namespace {

using kernels::divide_up;
using kernels::kPanel;
using kernels::kPanelGroup;
using kernels::kTile;

// Multiply-adds that are worth handing to another thread.
constexpr std::size_t kWorkGrain = 1 << 17;

void prepare_input(Workspace& workspace, std::size_t rows, const RowSource& source,
                   const kernels::Matrix& weights) {
  kernels::Activations& input = workspace.input();
  input.reset(rows, weights.cols(), weights.encoding());
  const auto scratch = workspace.per_thread(weights.cols());
  kernels::parallel_for(
      divide_up(rows, kTile), 1, [&](std::size_t first, std::size_t last, std::size_t thread) {
        const std::span values(scratch.of(thread), weights.cols());
        for (std::size_t row = first * kTile; row < std::min(rows, last * kTile); ++row) {
          source.read(row, values);
          input.set_row(row, values);
        }
      });
}

std::size_t items_of(const kernels::Product& product) {
  return divide_up(product.weights->panels(), kPanelGroup);
}

// The products' panels are laid end to end and shared out as one range.
void multiply_all(const kernels::Activations& input, std::span<const kernels::Product> products) {
  std::size_t items = 0;
  for (const kernels::Product& product : products) items += items_of(product);
  const std::size_t item_work =
      kernels::round_up(input.rows(), kTile) * products[0].weights->cols() * kPanel * kPanelGroup;
  // A single row is bound by memory, and is read fastest as one long stream for each thread.
  const std::size_t grain =
      std::max(divide_up(kWorkGrain, item_work),
               input.rows() == 1 ? divide_up(items, kernels::thread_count()) : 0);
  kernels::parallel_for(items, grain, [&](std::size_t first, std::size_t last, std::size_t) {
    for (const kernels::Product& product : products) {
      const std::size_t own = items_of(product);
      if (first < std::min(own, last)) {
        kernels::multiply(input, product, first * kPanelGroup,
                          std::min(last * kPanelGroup, product.weights->panels()));
      }
      first -= std::min(first, own);
      last -= std::min(last, own);
    }
  });
}

void project_all(Workspace& workspace, std::size_t rows, const RowSource& source,
                 std::span<const kernels::Product> products) {
  for (auto first = products.begin(); first != products.end();) {
    const auto last = std::find_if(first, products.end(), [&](const kernels::Product& product) {
      return product.weights->encoding() != first->weights->encoding();
    });
    prepare_input(workspace, rows, source, *first->weights);
    multiply_all(workspace.input(), {first, last});
    first = last;
  }
}

}  // namespace

void RowSource::read(std::size_t row, std::span<float> out) const {
  const std::size_t at = row * (stride == 0 ? out.size() : stride);
  if (norm != nullptr) return norm->apply(rows + at, out.data());
  if (activation) {
    return kernels::activate(*activation, {rows + at, out.size()},
                             gates == nullptr ? nullptr : gates + at, out.data());
  }
  std::copy_n(rows + at, out.size(), out.data());
}

Linear Linear::load(const weights::TensorStore& tensors, const std::string& name,
                    std::size_t outputs, std::size_t inputs) {
  Linear layer{&tensors.matrix(name + ".weight", outputs, inputs)};
  if (tensors.has(name + ".bias")) layer.bias = tensors.vector(name + ".bias", layer.outputs());
  return layer;
}

void project(Workspace& workspace, std::size_t rows, const RowSource& source,
             std::initializer_list<kernels::Product> products, const Adapter* adapter) {
  if (Recording* recording = workspace.recording()) {
    return recording->project(rows, source, products, adapter);
  }
  if (adapter == nullptr) return project_all(workspace, rows, source, products);

  // Each A is one more product of the shared input, and writes its floats where its B reads them.
  std::array<kernels::Product, 2 * kMaxSharedLayers> first;
  std::array<kernels::Product, kMaxSharedLayers> second;
  std::size_t updates = 0;
  std::ranges::copy(products, first.begin());
  for (const kernels::Product& product : products) {
    const Adapter::Update* update = adapter->find(product.weights);
    if (update == nullptr) continue;
    kernels::Activations& between = workspace.low_rank(updates);
    between.reset(rows, update->a->rows(), {});
    first[products.size() + updates] = {update->a, nullptr, static_cast<float*>(between.codes(0)),
                                        update->a->rows()};
    second[updates++] = {update->b, nullptr, product.out, product.stride, true};
  }
  project_all(workspace, rows, source, {first.data(), products.size() + updates});
  for (std::size_t i = 0; i < updates; ++i) multiply_all(workspace.low_rank(i), {&second[i], 1});
}

void project_some(Workspace& workspace, const Linear& layer, const float* input,
                  std::span<const TokenId> tokens, std::span<float> out) {
  prepare_input(workspace, 1, rows_of(input), *layer.weights);
  float* all = workspace.floats(layer.outputs());
  const kernels::Product product = layer.into(all);
  kernels::parallel_for(tokens.size(), 256, [&](std::size_t first, std::size_t last, std::size_t) {
    for (std::size_t i = first; i < last; ++i) {
      const std::size_t panel = tokens[i] / kPanel;
      if (i > 0 && tokens[i - 1] / kPanel == panel) continue;
      kernels::multiply(workspace.input(), product, panel, panel + 1);
    }
  });
  for (std::size_t i = 0; i < tokens.size(); ++i) out[i] = all[tokens[i]];
}

}  // namespace offhand::nn
