#pragma once

#include <cstdint>
#include <string_view>

// FNV-1a, to tell weights apart. Heads depend on it, so it must never change.
namespace offhand::weights {

inline std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
  return (hash ^ value) * 0x100000001B3;
}

inline std::uint64_t mix_bytes(std::uint64_t hash, std::string_view bytes) {
  for (const char byte : bytes) hash = mix(hash, static_cast<unsigned char>(byte));
  return hash;
}

}  // namespace offhand::weights
