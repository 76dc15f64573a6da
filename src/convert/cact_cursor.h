#pragma once

#include <cstring>
#include <string>
#include <string_view>

#include "convert/source_file.h"

namespace offhand::convert {

// Reads little-endian fields, one after another, from a part of a .cact file.
struct CactCursor {
  std::string_view file;
  std::string_view rest;

  std::string_view bytes(std::size_t count) {
    if (count > rest.size()) throw damaged(file, "one of its parts ends early");
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(count);
    return taken;
  }

  template <class T = std::uint32_t>
  T next() {
    T value;
    std::memcpy(&value, bytes(sizeof value).data(), sizeof value);
    return value;
  }
};

}  // namespace offhand::convert
