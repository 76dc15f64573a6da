#pragma once

#include <string_view>
#include <vector>

#include "convert/source_file.h"

namespace offhand::convert {

// Reads the header from the first bytes of `file`. Throws `NeedBytes` or `bad_model`.
std::vector<SourceTensor> read_safetensors_header(std::string_view file, std::string_view start);

}  // namespace offhand::convert
