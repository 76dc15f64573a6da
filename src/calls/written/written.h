#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"

namespace offhand::written {

// A JSON value as a model wrote it.
struct Written {
  std::string key;             // In its object.
  Json value;                  // An array or an object is empty here, and has `parts`.
  float probability = 1;       // Of all the tokens that have a byte in it.
  std::vector<Written> parts;  // In the order written.
};

struct WrittenToken {
  std::size_t end;  // In the text. It starts where the one before ends.
  float probability;
};

// `text` is valid JSON.
Written read_written(std::string_view text, std::span<const WrittenToken> tokens);

}  // namespace offhand::written
