#include "model/vectors.h"

#include <cmath>

#include "kernels/vector_ops.h"

namespace offhand::model {

void add_scaled(std::span<float> sum, std::span<const float> other, float factor) {
  float* const out = sum.data();
  const float* const in = other.data();
  const std::size_t size = sum.size();
  for (std::size_t i = 0; i < size; ++i) out[i] += factor * in[i];
}

void normalize(std::span<float> vector) {
  const float length = std::sqrt(kernels::dot(vector, vector.data()));
  if (length == 0) return;
  for (float& value : vector) value /= length;
}

std::vector<float> join_vectors(std::span<const std::vector<float>> parts) {
  std::size_t size = parts.size();
  for (const std::vector<float>& part : parts) size += part.size();
  std::vector<float> joined;
  joined.reserve(size);
  for (const std::vector<float>& part : parts) {
    joined.push_back(static_cast<float>(part.size()));
    joined.insert(joined.end(), part.begin(), part.end());
  }
  return joined;
}

std::vector<std::vector<float>> split_vectors(std::span<const float> joined) {
  std::vector<std::vector<float>> parts;
  while (!joined.empty()) {
    const auto part = joined.subspan(1, static_cast<std::size_t>(joined[0]));
    parts.emplace_back(part.begin(), part.end());
    joined = joined.subspan(1 + part.size());
  }
  return parts;
}

}  // namespace offhand::model
