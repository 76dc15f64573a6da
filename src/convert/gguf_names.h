#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "convert/gguf.h"

namespace offhand::convert {

// llama.cpp's name for a part of a model, and its makers' name.
using Rename = std::pair<std::string_view, std::string_view>;

// "blk.3.attn_q.weight" is layer 3, the stem "attn_q" and the suffix ".weight".
struct GgufName {
  explicit GgufName(std::string_view name);

  // The makers' stem and then the suffix, if `table` has this stem.
  [[nodiscard]] std::optional<std::string> renamed(std::span<const Rename> table) const;

  std::optional<std::uint32_t> layer;
  std::string stem;
  std::string suffix;  // ".weight", ".bias" or nothing.
};

Error unknown_tensor(const GgufHeader& header, const std::string& name);

}  // namespace offhand::convert
