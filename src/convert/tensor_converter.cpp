#include "convert/tensor_converter.h"

#include <algorithm>
#include <cmath>

#include "convert/quantize.h"

namespace offhand::convert {
namespace {

// Where output `index` lies in a file whose heads alternate their halves.
std::size_t interleaved_index(std::size_t index, std::size_t head) {
  const std::size_t within = index % head;
  return index - within + within % (head / 2) * 2 + within / (head / 2);
}

bool keeps_codes(const TensorPlan& plan) {
  const weights::Encoding& encoding = plan.target.encoding;
  return plan.type->read_codes != nullptr && encoding.bits == 4 && encoding.block != 0 &&
         plan.restoration == Restoration::none;
}

void restore(Restoration restoration, std::span<float> values) {
  if (restoration == Restoration::none) return;
  for (float& value : values) {
    value = restoration == Restoration::subtract_one ? value - 1 : std::log(-value);
  }
}

}  // namespace

TensorConverter::TensorConverter(const TensorPlan& plan)
    : plan_(plan),
      group_rows_(plan.target.rows > 1 && plan.interleaved_head != 0 ? plan.interleaved_head : 1),
      source_row_bytes_(plan.type->size_of(plan.target.cols)),
      values_(plan.target.cols),
      codes_(plan.target.cols),
      scales_(plan.target.cols / kernels::kBlock),
      offsets_(scales_.size()) {}

void TensorConverter::feed(std::string_view bytes, std::string& out) {
  const std::size_t group_bytes = group_rows_ * source_row_bytes_;
  while (!bytes.empty()) {
    const std::string_view piece = bytes.substr(0, group_bytes - partial_group_.size());
    bytes.remove_prefix(piece.size());
    if (piece.size() == group_bytes) {
      convert_group(piece.data(), out);
    } else if (partial_group_.append(piece).size() == group_bytes) {
      convert_group(partial_group_.data(), out);
      partial_group_.clear();
    }
  }
}

void TensorConverter::convert_group(const char* source, std::string& out) {
  const std::size_t row_bytes = plan_.target.row_bytes();
  for (std::size_t row = 0; row < group_rows_; ++row) {
    const std::size_t source_row = group_rows_ > 1 ? interleaved_index(row, group_rows_) : row;
    out.resize(out.size() + row_bytes);
    convert_row(reinterpret_cast<const std::uint8_t*>(source + source_row * source_row_bytes_),
                {reinterpret_cast<std::uint8_t*>(&out[out.size() - row_bytes]), row_bytes});
  }
}

void TensorConverter::convert_row(const std::uint8_t* source, std::span<std::uint8_t> out) {
  if (keeps_codes(plan_)) {
    plan_.type->read_row(source, weights::BlockRow{codes_, scales_, offsets_});
    encode_block_row(plan_.target, codes_, scales_, offsets_, out);
    return;
  }
  plan_.type->read_row(source, values_);
  if (plan_.target.is_half) {
    check_finite(plan_.target, values_);
    std::copy_n(source, out.size(), out.data());
    return;
  }
  if (plan_.interleaved_head != 0 && plan_.target.rows == 1) {  // A bias.
    const std::vector<float> interleaved = values_;
    for (std::size_t i = 0; i < values_.size(); ++i) {
      values_[i] = interleaved[interleaved_index(i, plan_.interleaved_head)];
    }
  }
  restore(plan_.restoration, values_);
  if (plan_.update != nullptr) plan_.update->add_to_row(next_row_++, values_);
  encode_row(plan_.target, values_, out);
}

}  // namespace offhand::convert
