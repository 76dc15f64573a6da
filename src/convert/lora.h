#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "convert/tensor_roles.h"
#include "weights/tensor.h"

namespace offhand::convert {

inline constexpr const char* kLoraConfigFile = "adapter_config.json";

// One of an update's two matrices.
struct LowRankFactor {
  std::size_t rows = 0;
  std::size_t cols = 0;
  std::vector<float> values;

  // Takes the next whole rows, as a pack holds floats.
  void append(std::string_view bytes);
};

// What a LoRA adds to one matrix of its base: scale * B * A.
struct LowRankUpdate {
  LowRankFactor a;
  LowRankFactor b;
  float scale = 0;
  bool is_used = false;

  void add_to_row(std::size_t row, std::span<float> values) const;
};

// A LoRA as the PEFT library saves it. Its factors are held whole, and merged as the base streams.
class Lora {
 public:
  // Takes adapter_config.json. Throws `bad_model` for a kind that a plain sum would not reproduce.
  explicit Lora(const Json& config);

  // Where to keep a tensor of the adapter's file. Null if it is for a part that is left out.
  LowRankFactor* factor_for(const std::string& name, const TensorRoles& roles);

  // The update for a matrix of the base, if it has one. All factors must have their shapes by now.
  const LowRankUpdate* update_for(const weights::TensorInfo& matrix);

  // Throws unless every update has found its matrix.
  void require_all_used() const;

 private:
  std::size_t rank_ = 0;
  float scale_ = 0;
  std::map<std::string, LowRankUpdate> updates_;  // By the matrix's name in the pack.
};

}  // namespace offhand::convert
