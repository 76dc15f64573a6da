#include "model/embed.h"

#include <cmath>

namespace offhand::tasks {

Job embed(contract::EmbedRequest request, const SentenceEncoder& encoder) {
  std::vector<arch::Tokens> texts;
  std::size_t input_tokens = 0;
  for (const std::string& text : request.texts) {
    texts.push_back(encoder.admit(text, "/texts/" + std::to_string(texts.size())));
    input_tokens += texts.back().size();
    co_await Pause{};
  }
  const std::vector<arch::Floats> vectors = co_await encoder.embed(texts);
  Json response = {{"embeddings", Json::array()}, {"usage", usage_json(input_tokens, 0)}};
  for (const arch::Floats& vector : vectors) {
    if (!std::isfinite(vector.front())) throw numeric_fault();
    response["embeddings"].emplace_back(vector);
  }
  co_return response;
}

}  // namespace offhand::tasks
