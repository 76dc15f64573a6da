#include "convert/gguf_names.h"

#include <charconv>

namespace offhand::convert {

GgufName::GgufName(std::string_view name) {
  for (const std::string_view end : {".weight", ".bias"}) {
    if (name.ends_with(end)) suffix = end;
  }
  name.remove_suffix(suffix.size());
  stem = name;
  constexpr std::string_view kLayer = "blk.";
  if (!stem.starts_with(kLayer)) return;
  std::uint32_t index = 0;
  const auto [after, error] = std::from_chars(&stem[kLayer.size()], &stem[stem.size()], index);
  if (error != std::errc() || *after != '.') return;
  layer = index;
  stem.erase(0, after + 1 - stem.data());
}

std::optional<std::string> GgufName::renamed(std::span<const Rename> table) const {
  for (const auto& [theirs, makers] : table) {
    if (stem == theirs) return std::string(makers) + suffix;
  }
  return std::nullopt;
}

Error unknown_tensor(const GgufHeader& header, const std::string& name) {
  return bad_model(header.file() + " has the tensor " + name +
                   ", so it is a variant of its architecture that is not supported.");
}

}  // namespace offhand::convert
