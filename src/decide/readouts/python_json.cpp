#include "decide/readouts/python_json.h"

namespace offhand::decide {

std::string python_json(const Json& value) {
  std::string spaced;
  bool in_string = false;
  bool is_escaped = false;
  for (const char byte : value.dump()) {
    spaced += byte;
    if (!in_string && (byte == ',' || byte == ':')) spaced += ' ';
    if (byte == '"' && !is_escaped) in_string = !in_string;
    is_escaped = byte == '\\' && !is_escaped;
  }
  return spaced;
}

}  // namespace offhand::decide
