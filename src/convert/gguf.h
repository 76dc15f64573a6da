#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "convert/source_file.h"

namespace offhand::convert {

// The header of a GGUF file, version 2 or 3, in the file's own terms. It points into `start`.
class GgufHeader {
 public:
  static bool begins(std::string_view start) { return start.starts_with("GGUF"); }

  // Reads the header from the first bytes of `file`. Throws `NeedBytes` or `bad_model`.
  GgufHeader(std::string_view file, std::string_view start);

  [[nodiscard]] const std::string& file() const { return file_; }
  [[nodiscard]] const std::vector<SourceTensor>& tensors() const { return tensors_; }
  [[nodiscard]] bool has_tensor(std::string_view name) const;
  // The outermost dimension of a tensor that must be there.
  [[nodiscard]] std::uint64_t rows_of(const std::string& name) const;

  // What follows `prefix` in each key that starts with it.
  [[nodiscard]] std::vector<std::string> keys_under(const std::string& prefix) const;

  // A key without a fallback is required. A value of the wrong type is `bad_model`.
  [[nodiscard]] bool has(const std::string& key) const { return values_.contains(key); }
  [[nodiscard]] std::uint32_t count(const std::string& key) const;
  [[nodiscard]] std::uint32_t count(const std::string& key, std::uint32_t fallback) const;
  // A size is one count, or a list of one for each layer. These take either.
  [[nodiscard]] std::uint32_t first(const std::string& key) const;
  [[nodiscard]] std::uint32_t largest(const std::string& key) const;
  [[nodiscard]] double number(const std::string& key) const;
  [[nodiscard]] double number(const std::string& key, double fallback) const;
  [[nodiscard]] std::string text(const std::string& key) const;
  [[nodiscard]] std::string text(const std::string& key, const std::string& fallback) const;
  [[nodiscard]] std::vector<std::string_view> texts(const std::string& key) const;
  [[nodiscard]] std::vector<double> numbers(const std::string& key) const;

 private:
  [[nodiscard]] std::string_view value(const std::string& key) const;
  [[nodiscard]] std::vector<double> per_layer(const std::string& key) const;
  [[nodiscard]] std::uint32_t as_count(const std::string& key, double found) const;
  [[nodiscard]] Error wrong_type(const std::string& key) const;

  std::string file_;
  std::map<std::string, std::string_view> values_;  // Each is a type and then its contents.
  std::vector<SourceTensor> tensors_;
};

}  // namespace offhand::convert
