#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "contract/call.h"
#include "english/words.h"

namespace offhand::forms {

// A request's earlier turns and then its query, a line break apart. Values come from any of them.
struct Transcript {
  struct Turn {
    english::Range bytes;
    bool is_assistant;
  };

  std::string text;
  std::vector<Turn> earlier{};
  std::size_t query_start = 0;
};

// With the latest turns that keep the whole within these limits. The query is always there.
Transcript transcript_of(const contract::CallRequest& request, std::size_t most_turns = SIZE_MAX,
                         std::size_t most_bytes = SIZE_MAX);

}  // namespace offhand::forms
