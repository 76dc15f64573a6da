#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace offhand::convert {

// Real headers are far smaller: a GGUF one with a vocabulary of 150,000 tokens takes 6 MB.
inline constexpr std::uint64_t kMaxHeaderBytes = std::uint64_t{32} << 20;
inline constexpr std::size_t kMaxTensors = 16384;
inline constexpr std::size_t kMaxDimensions = 8;

// What undoes a change that a file's writer made to a tensor's values.
enum class Restoration : std::uint8_t { none, subtract_one, log_of_negative };

// A tensor as a model file's header lists it. Nothing in it is checked yet.
struct SourceTensor {
  std::string name;
  std::string type;
  std::vector<std::uint64_t> shape;  // The outermost dimension first.
  std::uint64_t offset = 0;          // From the start of the file.
  // If not zero, each head of this many outputs alternates its two halves, as GGUF's llama does.
  std::size_t interleaved_head = 0;
  Restoration restoration = Restoration::none;
};

// Thrown by a header's reader, which must be called again with at least this many bytes.
struct NeedBytes {
  std::uint64_t count;
};

// Throws `bad_model` if `start` begins something that is often saved in a model file's place: a
// web page, a Git LFS pointer, an archive, or nothing at all.
void refuse_stand_in(std::string_view file, std::string_view start);

// Vocabularies are large, so their lists are written as text and never held as a JSON tree.
inline void add_item(std::string& list, const std::string& item) {
  if (!list.empty()) list += ',';
  list += item;
}

Error damaged(std::string_view file, const std::string& fault);
Error cut_short(std::string_view file, std::uint64_t has, std::uint64_t needs);

}  // namespace offhand::convert
