#include "weights/tensor_store.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "kernels/codebook.h"
#include "weights/bit_packing.h"
#include "weights/element_type.h"

namespace offhand::weights {
namespace {

bool is_vector(const TensorInfo& tensor) {
  return tensor.rows == 1 && tensor.encoding.is_float();
}

std::string shape_text(std::size_t rows, std::size_t cols) {
  return (rows == 0 ? "any" : std::to_string(rows)) + " by " + std::to_string(cols);
}

// `codes` is scratch, a byte for each column.
void unpack_row(const TensorInfo& tensor, const std::uint8_t* packed, std::span<std::uint8_t> codes,
                kernels::Matrix& matrix, std::size_t row) {
  const Encoding& encoding = tensor.encoding;
  if (encoding.is_float()) return matrix.set_float_row(row, packed);
  if (kernels::is_codebook(encoding)) {
    const std::size_t norm_bytes = 2 * kernels::divide_up(tensor.cols, kernels::kCodeGroup);
    return matrix.set_block_row(row, packed + norm_bytes, packed);
  }

  unpack_bits(packed + tensor.row_bytes() - tensor.cols * encoding.bits / 8, encoding.bits, codes);
  if (encoding.block != 0) return matrix.set_block_row(row, codes.data(), packed);
  if (!kernels::keeps_norm_bound(codes, encoding.zero_code())) {
    throw bad_model("The tensor " + tensor.name + " holds codes that no pack has. It is damaged.");
  }
  float scale = 0;
  std::memcpy(&scale, packed, sizeof scale);
  matrix.set_rotated_row(row, codes.data(), scale);
}

}  // namespace

void WordTable::read_row(std::size_t row, std::span<float> out) const {
  for (const auto& [tensor, packed] : bands_) {
    if (row >= tensor->rows) {
      row -= tensor->rows;
      continue;
    }
    kernels::Matrix one(1, tensor->cols, tensor->encoding);
    std::vector<std::uint8_t> codes(tensor->cols);
    unpack_row(*tensor, packed + row * tensor->row_bytes(), codes, one, 0);
    return one.read_row(0, out);
  }
  throw bad_model("The tokenizer has more tokens than the model.");
}

TensorStore::TensorStore(std::vector<TensorInfo> table, kernels::Device* device)
    : table_(std::move(table)), device_(device) {}

std::uint64_t TensorStore::resident_bytes(std::span<const TensorInfo> table) {
  std::uint64_t bytes = 0;
  for (const TensorInfo& tensor : table) {
    if (is_word_table(tensor.name)) {
      bytes += tensor.pack_bytes();
      continue;
    }
    bytes += is_vector(tensor)
                 ? tensor.cols * sizeof(float)
                 : kernels::Matrix::resident_bytes(tensor.rows, tensor.cols, tensor.encoding);
  }
  return bytes;
}

std::string_view TensorStore::fill(std::string_view bytes) {
  while (!is_full() && !bytes.empty()) {
    const TensorInfo& tensor = table_[filling_];
    if (current_ == nullptr) begin_tensor(tensor);
    const std::size_t taken = std::min(bytes.size(), tensor.row_bytes() - packed_bytes_);
    std::memcpy(&packed_row_[packed_bytes_], bytes.data(), taken);
    bytes.remove_prefix(taken);
    packed_bytes_ += taken;
    if (packed_bytes_ < tensor.row_bytes()) break;
    packed_bytes_ = 0;
    write_row(tensor);
    if (++row_ == tensor.rows) {
      if (device_ != nullptr && current_->matrix && belongs_on_gpu(tensor)) {
        current_->matrix->move_to(*device_);
      }
      ++filling_;
      current_ = nullptr;
    }
  }
  return bytes;
}

void TensorStore::begin_tensor(const TensorInfo& tensor) {
  const auto [entry, is_new] = stored_.try_emplace(tensor.name);
  if (!is_new) throw bad_model("The tensor " + tensor.name + " is listed twice.");
  current_ = &entry->second;
  if (is_word_table(tensor.name)) {
    const std::size_t bytes = tensor.rows * tensor.row_bytes();
    std::fill_n(current_->packed.reserve<std::uint8_t>(bytes + kUnpackSlack) + bytes, kUnpackSlack,
                0);
  } else if (is_vector(tensor)) {
    current_->values.resize(tensor.cols);
  } else {
    current_->matrix.emplace(tensor.rows, tensor.cols, tensor.encoding);
  }
  row_ = 0;
  packed_row_.resize(tensor.row_bytes() + kUnpackSlack);
  codes_.resize(tensor.cols);
}

void TensorStore::write_row(const TensorInfo& tensor) {
  const std::uint8_t* packed = packed_row_.data();
  if (is_word_table(tensor.name)) {
    std::memcpy(current_->packed.data<std::uint8_t>() + row_ * tensor.row_bytes(), packed,
                tensor.row_bytes());
    return;
  }
  if (tensor.is_half) {
    widened_.resize(tensor.cols);
    find_element_type("F16")->read_row(packed, widened_);
    packed = reinterpret_cast<const std::uint8_t*>(widened_.data());
  }
  if (is_vector(tensor)) {
    std::memcpy(current_->values.data(), packed, tensor.cols * sizeof(float));
    return;
  }
  unpack_row(tensor, packed, codes_, *current_->matrix, row_);
}

const TensorStore::Stored& TensorStore::find(const std::string& name) const {
  const auto found = stored_.find(name);
  if (found == stored_.end()) throw bad_model("The model lacks the tensor " + name + ".");
  return found->second;
}

const kernels::Matrix& TensorStore::matrix(const std::string& name, std::size_t rows,
                                           std::size_t cols) const {
  const kernels::Matrix& found = any_matrix(name, rows, cols);
  if (!kernels::is_codebook(found.encoding())) return found;
  throw bad_model("The tensor " + name + " holds codebook indices, which only Needle runs.");
}

const kernels::Matrix& TensorStore::any_matrix(const std::string& name, std::size_t rows,
                                               std::size_t cols) const {
  const auto& [matrix, values, packed] = find(name);
  if (matrix && (rows == 0 || matrix->rows() == rows) && matrix->cols() == cols) return *matrix;
  const std::string shape =
      matrix ? shape_text(matrix->rows(), matrix->cols()) : shape_text(1, values.size());
  throw bad_model("The tensor " + name + " is " + shape + ", but the configuration asks for " +
                  shape_text(rows, cols) + ".");
}

WordTable TensorStore::word_table(std::size_t cols) const {
  WordTable words;
  for (std::size_t rows = 0; rows == 0 || has(band_name(rows));) {
    const std::string band = band_name(rows);
    const auto* packed = find(band).packed.data<std::uint8_t>();
    const TensorInfo& tensor = *std::ranges::find(table_, band, &TensorInfo::name);
    if (tensor.cols != cols || tensor.is_half || kernels::is_codebook(tensor.encoding)) {
      throw bad_model("The tensor " + band + " is not a word table of " + shape_text(0, cols) +
                      ".");
    }
    words.bands_.push_back({&tensor, packed});
    rows += tensor.rows;
  }
  return words;
}

const float* TensorStore::vector(const std::string& name, std::size_t size) const {
  const std::vector<float>& values = find(name).values;
  if (values.size() == size) return values.data();
  throw bad_model("The tensor " + name + " should be " + std::to_string(size) + " floats.");
}

}  // namespace offhand::weights
