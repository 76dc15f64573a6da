#pragma once

#include <cstdint>
#include <span>

#include "weights/tensor.h"

namespace offhand::convert {

// Throws `bad_model` on a value that is not finite.
void check_finite(const weights::TensorInfo& tensor, std::span<const float> values);

// Writes one row as a pack stores it, into `row_bytes()` bytes. It overwrites `values`, which
// must pass `check_finite`.
void encode_row(const weights::TensorInfo& tensor, std::span<float> values,
                std::span<std::uint8_t> out);

// The same for a row that is already in blocks, as in a GGUF file: one code a value, and one scale
// and offset a block.
void encode_block_row(const weights::TensorInfo& tensor, std::span<const std::uint8_t> codes,
                      std::span<const float> scales, std::span<const float> offsets,
                      std::span<std::uint8_t> out);

}  // namespace offhand::convert
