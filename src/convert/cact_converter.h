#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "convert/cact_file.h"
#include "convert/encoding_rules.h"
#include "weights/tensor.h"

namespace offhand::convert {

// What `Converter` does, for a .cact file. Its indices stay as they are, unless a rule asks for
// floats. It holds one tensor at a time, because a tensor's norms follow all of its indices.
class CactConverter {
 public:
  CactConverter(const std::string& file, std::string_view start, const EncodingRules& rules);

  [[nodiscard]] Json describe() const;
  [[nodiscard]] std::uint64_t pack_bytes() const { return pack_bytes_; }
  [[nodiscard]] std::string_view tokenizer() const { return cact_.tokenizer; }

  void feed(std::string_view chunk, std::string& out);
  void end_file() const;

 private:
  std::string file_;
  CactFile cact_;
  std::vector<weights::TensorInfo> targets_;  // One for each of the file's tensors.
  std::uint64_t pack_bytes_ = 0;

  std::size_t next_ = 0;
  std::uint64_t position_ = 0;
  std::string partial_;
};

}  // namespace offhand::convert
