#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"

namespace offhand::convert {

// A tensor of a .cact file, which lies inside the file and has the size that its shape asks for.
struct CactTensor {
  // A norm's weights lack the one that is added to them. A vector may have had any shape.
  enum class Role : std::uint8_t { matrix, vector, norm };

  std::string name;
  Role role = Role::vector;
  std::size_t rows = 0;
  std::size_t cols = 0;
  std::uint32_t bits = 0;     // 16 or 32 for floats, or 1 to 4 for indices into `levels`.
  std::vector<float> levels;  // Empty for floats.
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

// Cactus's container for Needle 2 and 3. Its tensors have no names, so their order gives them one.
struct CactFile {
  Json config;
  std::string tokenizer;            // The text of a tokenizer.json.
  std::vector<CactTensor> tensors;  // Those that the engine uses, by offset.

  static bool begins(std::string_view start);
  // Throws `NeedBytes` until `start` is the whole file, since the tokenizer comes last.
  static CactFile read(const std::string& file, std::string_view start);
};

}  // namespace offhand::convert
