#include "nn/norm.h"

#include "kernels/pool.h"
#include "kernels/vector_ops.h"
#include "nn/recording.h"

namespace offhand::nn {

Norm Norm::rms(const weights::TensorStore& tensors, const std::string& name, std::size_t width,
               float epsilon) {
  return {tensors.vector(name + ".weight", width), nullptr, width, epsilon};
}

Norm Norm::layer(const weights::TensorStore& tensors, const std::string& name, std::size_t width,
                 float epsilon) {
  Norm norm = rms(tensors, name, width, epsilon);
  norm.bias = tensors.vector(name + ".bias", width);
  return norm;
}

void Norm::apply(const float* row, float* out) const {
  if (bias == nullptr) {
    kernels::rms_norm({row, width}, weight, epsilon, out);
  } else {
    kernels::layer_norm({row, width}, weight, bias, epsilon, out);
  }
}

void Norm::apply_in_place(Workspace& workspace, std::span<float> rows) const {
  if (Recording* recording = workspace.recording()) {
    return recording->transform(rows.size() / width, width, of(rows.data()), rows.data());
  }
  kernels::parallel_for(rows.size() / width, 8,
                        [&](std::size_t first, std::size_t last, std::size_t) {
                          for (std::size_t row = first; row < last; ++row)
                            apply(&rows[row * width], &rows[row * width]);
                        });
}

}  // namespace offhand::nn
