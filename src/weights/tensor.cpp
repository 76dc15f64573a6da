#include "weights/tensor.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "kernels/codebook.h"
#include "kernels/rotation.h"

namespace offhand::weights {
namespace {

using kernels::kBlock;
using kernels::kSpan;

// Wider rows could overflow a 32-bit dot product.
constexpr std::size_t kMaxCols = 65536;
constexpr std::size_t kMaxRows = std::size_t{1} << 22;

// A narrower one leaves an outlier too large, as 64 would in ModernBERT's rows of 41 * 64.
constexpr std::size_t kWideRotation = 256;

std::uint32_t widest_rotation(std::size_t cols, std::size_t odd) {
  const std::size_t power = kernels::power_of_two_in(cols);
  while (cols / power % odd != 0) odd -= 2;
  return static_cast<std::uint32_t>(power * odd);
}

bool is_runnable(const Encoding& encoding, std::size_t cols) {
  if (encoding.is_float()) return encoding.block == 0 && encoding.rotation == 0;
  if (kernels::is_codebook(encoding)) {
    return encoding.bits >= 1 && encoding.bits <= 4 && encoding.rotation == kernels::kCodeGroup;
  }
  if (encoding.bits < 2 || encoding.bits > 7 || cols % kSpan != 0) return false;
  if (encoding.block != 0) return encoding.block == kBlock && encoding.rotation == 0;
  return kernels::can_rotate(encoding.rotation) && cols % encoding.rotation == 0;
}

std::uint32_t count_in(const Json& entry, const char* key) {
  const auto found = entry.find(key);
  if (found == entry.end()) return 0;
  if (!found->is_number_integer() || *found < 0 || *found > 0xFFFFFFFF) {
    throw bad_model(std::string("A tensor's \"") + key + "\" is not a count.");
  }
  return found->get<std::uint32_t>();
}

}  // namespace

std::size_t TensorInfo::row_bytes() const {
  if (encoding.is_float()) return cols * (is_half ? 2 : sizeof(float));
  if (kernels::is_codebook(encoding)) return kernels::codebook_row_bytes(cols, encoding.bits);
  const std::size_t scales = encoding.block == 0 ? 1 : cols / kBlock;
  return scales * sizeof(float) + cols * encoding.bits / 8;
}

TensorInfo TensorInfo::from_json(const Json& entry) {
  const auto name = entry.find("name");
  if (name == entry.end() || !name->is_string()) throw bad_model("A tensor has no name.");
  TensorInfo tensor{
      name->get<std::string>(),
      count_in(entry, "rows"),
      count_in(entry, "cols"),
      {count_in(entry, "bits"), count_in(entry, "block"), count_in(entry, "rotation")}};
  tensor.is_half = tensor.encoding.bits == 16;
  if (tensor.is_half) tensor.encoding.bits = 32;
  if (tensor.rows == 0 || tensor.rows > kMaxRows || tensor.cols == 0 || tensor.cols > kMaxCols) {
    throw bad_model("The tensor " + tensor.name + " has an impossible shape.");
  }
  if (!is_runnable(tensor.encoding, tensor.cols)) {
    throw bad_model("The tensor " + tensor.name + " has an encoding that this version cannot run.");
  }
  return tensor;
}

Json TensorInfo::to_json() const {
  Json entry = {
      {"name", name}, {"rows", rows}, {"cols", cols}, {"bits", is_half ? 16 : encoding.bits}};
  if (encoding.block != 0) entry["block"] = encoding.block;
  if (encoding.rotation != 0) entry["rotation"] = encoding.rotation;
  return entry;
}

Encoding choose_encoding(std::size_t cols, std::uint32_t bits, bool block) {
  if (bits == 32 || cols == 0 || cols % kSpan != 0) return {};
  if (block) return {bits, kBlock, 0};
  const std::uint32_t cheap = widest_rotation(cols, kernels::kMaxCheapOddFactor);
  return {bits, 0, cheap >= kWideRotation ? cheap : widest_rotation(cols, kernels::kMaxOddFactor)};
}

bool is_adapter(const Json& config) {
  const auto type = config.find("model_type");
  // Comparing with a bare literal would allocate where the library cannot throw.
  return type != config.end() && *type == Json("offhand_adapter");
}

bool is_small_table(std::string_view pack_name) {
  constexpr std::string_view kEnds[] = {
      "position_embeddings.weight", "token_type_embeddings.weight",
      "relative_attention_bias.weight", ".in_proj_a.weight", ".in_proj_b.weight"};
  constexpr std::string_view kStarts[] = {"type_emb.", "scorer.",     "head.q.",
                                          "head.k.",   "classifier.", "dense."};
  return std::ranges::any_of(kEnds, [&](auto end) { return pack_name.ends_with(end); }) ||
         std::ranges::any_of(kStarts, [&](auto start) { return pack_name.starts_with(start); });
}

std::optional<std::size_t> layer_of(std::string_view pack_name) {
  for (const std::string_view start :
       {"encoder.layer.", "deberta.encoder.layer.", "model.layers."}) {
    if (!pack_name.starts_with(start)) continue;
    std::size_t layer = 0;
    std::from_chars(pack_name.data() + start.size(), pack_name.data() + pack_name.size(), layer);
    return layer;
  }
  return std::nullopt;
}

bool belongs_on_gpu(const TensorInfo& tensor) {
  return tensor.rows > 1 && layer_of(tensor.name);
}

bool is_word_table(std::string_view pack_name) {
  return pack_name.starts_with(kWordTable);
}

std::string band_name(std::size_t first_row) {
  return kWordTable + (first_row == 0 ? "" : ".from_" + std::to_string(first_row));
}

}  // namespace offhand::weights
