#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace offhand::convert {

// Each entry's name and contents, which point into the archive.
using ZipEntries = std::map<std::string_view, std::string_view, std::less<>>;

// Reads a ZIP archive as PyTorch writes one: nothing in it is compressed. Throws `bad_model`.
ZipEntries read_zip(std::string_view file, std::string_view archive);

}  // namespace offhand::convert
