#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "convert/source_file.h"
#include "convert/source_model.h"

namespace offhand::convert {

inline constexpr const char* kKevHeadFile = "head.pt";

// What Kev's head.pt holds.
struct KevHead {
  Json decision;
  std::vector<SourceTensor> tensors;  // Within the file's bytes.
  std::string base_revision;          // Empty if it names none.
  bool needs_lora = false;            // False if the whole backbone was trained.
};

KevHead read_kev_head(std::string_view bytes);

// Gives a Qwen model Kev's `decision`, and takes away what it would need only to write.
void make_kev(SourceModel& model, Json decision);

}  // namespace offhand::convert
