#pragma once

#include <span>
#include <vector>

// Small arithmetic on embeddings and logits.
namespace offhand::model {

void add_scaled(std::span<float> sum, std::span<const float> other, float factor);

// To unit length. A vector of zeros stays as it is.
void normalize(std::span<float> vector);

// Several vectors as one, which a VectorCache can hold, and back.
std::vector<float> join_vectors(std::span<const std::vector<float>> parts);
std::vector<std::vector<float>> split_vectors(std::span<const float> joined);

}  // namespace offhand::model
