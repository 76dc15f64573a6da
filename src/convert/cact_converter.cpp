#include "convert/cact_converter.h"

#include <algorithm>
#include <utility>

#include "convert/quantize.h"
#include "convert/source_file.h"
#include "kernels/codebook.h"
#include "kernels/row_ops.h"
#include "weights/bit_packing.h"

namespace offhand::convert {
namespace {

using kernels::kCodeGroup;

// In a pack, a tensor of indices comes after its levels.
weights::TensorInfo levels_of(const weights::TensorInfo& tensor) {
  return {tensor.name + ".levels", 1, std::size_t{1} << tensor.encoding.bits, {}};
}

void append(std::string& out, std::span<const float> values) {
  out.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
}

void convert_floats(const CactTensor& source, const weights::TensorInfo& target,
                    std::string_view bytes, std::string& out) {
  std::vector<float> values(source.rows * source.cols);
  weights::find_element_type(source.bits == 16 ? "F16" : "F32")
      ->read_row(reinterpret_cast<const std::uint8_t*>(bytes.data()), values);
  check_finite(target, values);
  if (target.is_half) {
    out += bytes;
    return;
  }
  if (!target.encoding.is_float()) {
    for (std::size_t at = 0; at < values.size(); at += source.cols) {
      out.resize(out.size() + target.row_bytes());
      encode_row(target, {&values[at], source.cols},
                 {reinterpret_cast<std::uint8_t*>(&out[out.size() - target.row_bytes()]),
                  target.row_bytes()});
    }
    return;
  }
  if (source.role == CactTensor::Role::norm) {
    for (float& value : values) value += 1;
  }
  append(out, values);
}

// `bytes` may be read `weights::kUnpackSlack` past the tensor's end.
void convert_indices(const CactTensor& source, const weights::TensorInfo& target,
                     const std::uint8_t* bytes, std::string& out) {
  check_finite(target, source.levels);
  if (!target.encoding.is_float()) append(out, source.levels);
  std::vector<float> norms(kernels::divide_up(source.cols, kCodeGroup));
  std::vector<std::uint8_t> indices(norms.size() * kCodeGroup);
  std::vector<float> values(indices.size());
  const std::size_t index_bytes = indices.size() * source.bits / 8;
  for (std::size_t row = 0; row < source.rows; ++row) {
    const std::uint8_t* halves = bytes + source.rows * index_bytes + 2 * row * norms.size();
    weights::find_element_type("F16")->read_row(halves, norms);
    check_finite(target, norms);
    if (std::ranges::min(norms) < 0) throw bad_model("A norm of " + source.name + " is negative.");
    weights::unpack_bits(bytes + row * index_bytes, source.bits, indices);
    if (!target.encoding.is_float()) {
      out.append(reinterpret_cast<const char*>(halves), 2 * norms.size());
      out.resize(out.size() + index_bytes);
      kernels::pack_indices(indices, source.bits,
                            reinterpret_cast<std::uint8_t*>(&out[out.size() - index_bytes]));
      continue;
    }
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = source.levels[indices[i]] * norms[i / kCodeGroup];
    }
    for (std::size_t i = 0; i < values.size(); i += kCodeGroup) {
      kernels::hadamard({&values[i], kCodeGroup});
    }
    append(out, {values.data(), source.cols});
  }
}

}  // namespace

CactConverter::CactConverter(const std::string& file, std::string_view start,
                             const EncodingRules& rules)
    : file_(file), cact_(CactFile::read(file, start)), pack_bytes_(cact_.tokenizer.size()) {
  for (const CactTensor& source : cact_.tensors) {
    weights::TensorInfo& target = targets_.emplace_back(source.name, source.rows, source.cols);
    const bool wants_floats =
        rules.choose(source.name, kCodeGroup, *weights::find_element_type("F16")).is_float();
    if (!wants_floats && !source.levels.empty()) {
      target.encoding = kernels::codebook_encoding(source.bits);
      pack_bytes_ += levels_of(target).pack_bytes();
    } else if (!wants_floats && source.name == "retrieval_head.proj" && source.rows > 1) {
      // In floats it would take one of Needle 2's 28 megabytes.
      target.encoding = weights::choose_encoding(source.cols, 7, false);
    }
    target.is_half =
        source.bits == 16 && source.role != CactTensor::Role::norm && target.encoding.is_float();
    pack_bytes_ += target.pack_bytes();
  }
  const auto is_float = [](const weights::TensorInfo& tensor) {
    return tensor.encoding.is_float();
  };
  if (std::ranges::all_of(targets_, is_float)) cact_.config["exact_cache"] = true;
}

Json CactConverter::describe() const {
  Json tensors = Json::array();
  for (const weights::TensorInfo& target : targets_) {
    if (kernels::is_codebook(target.encoding)) tensors.push_back(levels_of(target).to_json());
    tensors.push_back(target.to_json());
  }
  return {{"config", cact_.config},
          {"tokenizer_bytes", cact_.tokenizer.size()},
          {"tensors", std::move(tensors)}};
}

void CactConverter::feed(std::string_view chunk, std::string& out) {
  out += std::exchange(cact_.tokenizer, {});
  while (!chunk.empty() && next_ < targets_.size()) {
    const CactTensor& source = cact_.tensors[next_];
    const bool inside = position_ >= source.offset;
    const std::uint64_t stop = source.offset + (inside ? source.size : 0);
    const auto piece = chunk.substr(0, std::min<std::uint64_t>(chunk.size(), stop - position_));
    chunk.remove_prefix(piece.size());
    position_ += piece.size();
    if (!inside || partial_.append(piece).size() < source.size) continue;
    if (source.levels.empty()) {
      convert_floats(source, targets_[next_], partial_, out);
    } else {
      partial_.append(weights::kUnpackSlack, '\0');
      convert_indices(source, targets_[next_],
                      reinterpret_cast<const std::uint8_t*>(partial_.data()), out);
    }
    partial_.clear();
    ++next_;
  }
}

void CactConverter::end_file() const {
  const CactTensor& last = cact_.tensors.back();
  if (next_ < targets_.size()) throw cut_short(file_, position_, last.offset + last.size);
}

}  // namespace offhand::convert
