#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/json.h"
#include "kernels/encoding.h"

namespace offhand::weights {

using kernels::Encoding;

// One entry of a pack's tensor table. A vector is a matrix of one row.
struct TensorInfo {
  std::string name;
  std::size_t rows = 0;
  std::size_t cols = 0;
  Encoding encoding;
  bool is_half = false;  // Floats that a pack holds in 16 bits, which widen as they are loaded.

  // The size of a row in a pack, and of the whole tensor there.
  [[nodiscard]] std::size_t row_bytes() const;
  [[nodiscard]] std::uint64_t pack_bytes() const { return std::uint64_t{rows} * row_bytes(); }

  // Throws `bad_model` unless the shape and the encoding are ones that the kernels run.
  static TensorInfo from_json(const Json& entry);
  [[nodiscard]] Json to_json() const;
};

// The encoding for rows of `cols` values in `bits` bits: the block kind if `block` is set, else
// the widest rotation that divides the row. It is float when the row cannot be quantized.
Encoding choose_encoding(std::size_t cols, std::uint32_t bits, bool block);

// Whether this is the config.json of an adapter, which has tensors and no tokenizer.
bool is_adapter(const Json& config);

// True of matrices that are small, and whose rounding would cost more than it saves: tables that
// are added, the gates of a recurrent layer, and the last steps of a decision head or an embedding.
bool is_small_table(std::string_view pack_name);

// The number of the layer that a tensor of a network or an adapter belongs to, if any.
std::optional<std::size_t> layer_of(std::string_view pack_name);
// A GPU takes the layers' matrices. Word tables and heads stay with the CPU.
bool belongs_on_gpu(const TensorInfo& tensor);

// DeBERTa's word table is half of its weights and is never multiplied. So it stays
// packed in memory, and may come in bands of rows, each a tensor with an encoding of its own.
inline constexpr const char* kWordTable = "deberta.embeddings.word_embeddings.weight";
bool is_word_table(std::string_view pack_name);
std::string band_name(std::size_t first_row);

}  // namespace offhand::weights
