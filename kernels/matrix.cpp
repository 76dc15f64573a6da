#include "kernels/matrix.h"

#include "kernels/codebook.h"
#include "kernels/rotation.h"
#include "kernels/simd.h"

namespace offhand::kernels {
namespace {

// The distance between a row's consecutive four-byte words.
constexpr std::size_t kWordStride = 4 * kPanel;

}  // namespace

bool keeps_norm_bound(std::span<const std::uint8_t> codes, std::int16_t zero_code) {
  I32x4 over{};
  for (std::size_t start = 0; start < codes.size(); start += kSpan) {
    I32x4 squares{};
    OFFHAND_UNROLL
    for (std::size_t i = 0; i < kSpan; i += 8) {
      const I16x8 centred = load_widened(&codes[start + i]) - zero_code;
      squares += dot_pairs(centred, centred);
    }
    squares += __builtin_shufflevector(squares, squares, 2, 3, 0, 1);
    over |= squares > kMaxWeightNorm * kMaxWeightNorm;
  }
  return sum_lanes(over) == 0;
}

std::size_t Matrix::panel_bytes(std::size_t cols, Encoding encoding) {
  if (encoding.is_float()) return kPanel * cols * sizeof(float);
  if (is_codebook(encoding)) return round_up(cols, kCodeGroup) * encoding.bits;
  return kPanel * cols / (holds_nibbles(encoding) ? 2 : 1);
}

std::size_t Matrix::panel_scales(std::size_t cols, Encoding encoding) {
  if (encoding.is_float()) return 0;
  if (is_codebook(encoding)) return kPanel / 2 * divide_up(cols, kCodeGroup);
  return encoding.block == 0 ? kPanel : kPanel * cols / kBlock;
}

std::uint64_t Matrix::resident_bytes(std::size_t rows, std::size_t cols, Encoding encoding) {
  return std::uint64_t{divide_up(rows, kPanel)} *
         (panel_bytes(cols, encoding) + sizeof(float) * panel_scales(cols, encoding));
}

Matrix::Matrix(std::size_t rows, std::size_t cols, Encoding encoding)
    : rows_(rows),
      cols_(cols),
      encoding_(encoding),
      panel_bytes_(panel_bytes(cols, encoding)),
      panel_scales_(panel_scales(cols, encoding)),
      codes_(panels() * panel_bytes_),
      scales_(panels() * panel_scales_ * sizeof(float)) {
  // Rows past the end are multiplied too, and then dropped.
  std::fill_n(codes(panels() - 1), panel_bytes_, 0);
  std::fill_n(scales(panels() - 1), panel_scales_, 0);
}

void Matrix::move_to(Device& device) {
  const std::span code_bytes(codes_.data<const std::byte>(), panels() * panel_bytes_);
  const auto scale_bytes = std::as_bytes(std::span(scales(0), panels() * panel_scales_));
  const std::size_t words = (code_bytes.size() + scale_bytes.size()) / 4;
  on_device_ = {device, device.allocate(words, Device::Unit::word)};
  device.write(on_device_.id(), 0, code_bytes);
  device.write(on_device_.id(), code_bytes.size(), scale_bytes);
  codes_ = {};
  scales_ = {};
}

void Matrix::scatter_words(std::size_t row, const void* words, std::size_t count) {
  std::uint8_t* to = first_word(row);
  const auto* from = static_cast<const std::uint8_t*>(words);
  for (std::size_t i = 0; i < count; ++i) std::memcpy(to + i * kWordStride, from + 4 * i, 4);
}

void Matrix::gather_words(std::size_t row, void* words, std::size_t count) const {
  const std::uint8_t* from = first_word(row);
  auto* to = static_cast<std::uint8_t*>(words);
  for (std::size_t i = 0; i < count; ++i) std::memcpy(to + 4 * i, from + i * kWordStride, 4);
}

void Matrix::set_float_row(std::size_t row, const void* values) {
  scatter_words(row, values, cols_);
}

void Matrix::set_rotated_row(std::size_t row, const std::uint8_t* codes, float scale) {
  scatter_words(row, codes, cols_ / 4);
  scales(row / kPanel)[row % kPanel] = as<std::uint32_t>(scale);
}

void Matrix::set_block_row(std::size_t row, const std::uint8_t* codes, const void* block_scales) {
  // A codebook's row comes packed, with norms for scales. Rows i and i + 4 share a word of those.
  if (is_codebook(encoding_)) {
    auto* norms = reinterpret_cast<std::uint16_t*>(scales(row / kPanel) + row % 4) + row / 4 % 2;
    OFFHAND_NO_UNROLL
    for (std::size_t i = 0; i < divide_up(cols_, kCodeGroup); ++i) {
      norms[i * kPanel] =
          load<std::uint16_t>(static_cast<const std::uint8_t*>(block_scales) + 2 * i);
    }
    return scatter_words(row, codes, panel_bytes_ / kWordStride);
  }
  for (std::size_t block = 0; block < cols_ / kBlock; ++block) {
    scales(row / kPanel)[block * kPanel + row % kPanel] =
        load<BlockScale>(static_cast<const std::uint8_t*>(block_scales) + 4 * block);
  }
  if (!has_nibbles()) return scatter_words(row, codes, cols_ / 4);
  for (std::size_t word = 0; word < cols_ / 8; ++word) {
    const std::uint8_t* low = codes + word / 4 * kBlock + word % 4 * 4;
    store(first_word(row) + word * kWordStride,
          load<std::uint32_t>(low) | load<std::uint32_t>(low + kBlock / 2) << 4);
  }
}

void Matrix::read_row(std::size_t row, std::span<float> out) const {
  if (encoding_.is_float()) return gather_words(row, out.data(), cols_);
  const std::uint32_t* row_scales = scales(row / kPanel) + row % kPanel;
  const auto codes_at = [&](std::size_t col) {
    const std::size_t word = has_nibbles() ? col / kBlock * 4 + col % 16 / 4 : col / 4;
    auto four = load<std::uint32_t>(first_word(row) + word * kWordStride);
    if (has_nibbles()) four = four >> (col % kBlock / 16 * 4) & 0x0F0F0F0F;
    return to_float(widen_bytes(four));
  };
  for (std::size_t col = 0; col < cols_; col += 4) {
    if (encoding_.block == 0) {
      const float zero = encoding_.zero_code();
      store(&out[col], (codes_at(col) - zero) * as<float>(*row_scales));
    } else {
      const BlockScale pair = row_scales[col / kBlock * kPanel];
      store(&out[col], codes_at(col) * as<float>(pair & 0xFFFF0000) - as<float>(pair << 16));
    }
  }
  if (encoding_.rotation != 0) unrotate(out.first(cols_), encoding_.rotation);
}

}  // namespace offhand::kernels
