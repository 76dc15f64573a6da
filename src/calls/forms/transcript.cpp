#include "calls/forms/transcript.h"

#include <algorithm>
#include <ranges>

namespace offhand::forms {

Transcript transcript_of(const contract::CallRequest& request, std::size_t most_turns,
                         std::size_t most_bytes) {
  std::vector<const contract::Message*> kept;
  std::size_t bytes = request.query.size();
  for (const contract::Message& message :
       request.earlier | std::views::reverse |
           std::views::take(std::min(most_turns, request.earlier.size()))) {
    const bool fits = bytes + message.content.size() < most_bytes;
    // A long answer need not hide the request before it. A later request may have undone that one.
    if (!fits && message.role == "user") break;
    if (!fits) continue;
    bytes += message.content.size() + 1;
    kept.push_back(&message);
  }
  Transcript transcript;
  for (const contract::Message* message : kept | std::views::reverse) {
    const std::size_t begin = transcript.text.size();
    transcript.earlier.push_back(
        {{begin, begin + message->content.size()}, message->role == "assistant"});
    transcript.text += message->content + '\n';
  }
  transcript.query_start = transcript.text.size();
  transcript.text += request.query;
  return transcript;
}

}  // namespace offhand::forms
