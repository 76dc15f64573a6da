#include "nn/coded_linear.h"

#include <algorithm>

#include "base/error.h"
#include "kernels/activations.h"
#include "kernels/pool.h"

namespace offhand::nn {
namespace {

using kernels::divide_up;
using kernels::kPanel;

// Multiply-adds that are worth handing to another thread.
constexpr std::size_t kCodedWorkGrain = 1 << 18;

}  // namespace

CodedMatrix CodedMatrix::load(const weights::TensorStore& tensors, const std::string& name,
                              std::size_t rows, std::size_t cols) {
  const kernels::Matrix& matrix = tensors.any_matrix(name, rows, cols);
  if (matrix.encoding().is_float()) return {&matrix, {}};
  if (!kernels::is_codebook(matrix.encoding())) {
    throw bad_model("The tensor " + name + " should hold codebook indices or floats.");
  }
  const std::size_t count = std::size_t{1} << matrix.encoding().bits;
  return {&matrix, kernels::Codebook({tensors.vector(name + ".levels", count), count})};
}

void CodedMatrix::read_row(std::size_t row, float* out) const {
  if (!kernels::is_codebook(weights->encoding()))
    return weights->read_row(row, {out, weights->cols()});
  kernels::read_codebook_row(*weights, codebook, row, out);
}

void project_coded(kernels::CodebookInput& scratch, std::span<const float> input,
                   std::span<const CodedMatrix::Product> products) {
  const std::size_t cols = products[0].matrix->weights->cols();
  const std::size_t rows = input.size() / cols;
  scratch.reset(rows, cols);
  kernels::parallel_for(rows, kernels::kTile,
                        [&](std::size_t first, std::size_t last, std::size_t /*thread*/) {
                          for (; first < last; ++first)
                            scratch.set_row(first, &input[first * cols]);
                        });

  // The products' panels are laid end to end and shared out as one range.
  std::size_t panels = 0;
  for (const CodedMatrix::Product& product : products) panels += product.panels;
  const auto multiply = [&](std::size_t first, std::size_t last, std::size_t /*thread*/) {
    for (const auto& [matrix, out, stride, first_panel, own] : products) {
      for (std::size_t i = first; i < std::min(own, last); ++i) {
        if (matrix->weights->encoding().is_float()) {
          kernels::multiply_float_panel(input, *matrix->weights, first_panel + i, out + i * kPanel,
                                        stride);
        } else {
          kernels::multiply_codebook_panel(scratch, *matrix->weights, matrix->codebook,
                                           first_panel + i, out + i * kPanel, stride);
        }
      }
      first -= std::min(first, own);
      last -= std::min(last, own);
    }
  };
  kernels::parallel_for(panels, divide_up(kCodedWorkGrain, input.size() * kPanel), multiply);
}

}  // namespace offhand::nn
