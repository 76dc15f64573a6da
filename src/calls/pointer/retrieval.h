#pragma once

#include <span>
#include <vector>

#include "calls/pointer/input.h"
#include "contract/call.h"
#include "model/sentence_encoder.h"

namespace offhand::pointer {

using arch::Floats;

struct Candidate {
  std::size_t tool = 0;
  float cosine = 0;         // To the request, or to the clause that it suits best.
  float lag = 0;            // Behind the tool that suits that text best.
  bool is_reserve = false;  // Only worth a look if none of the others is meant.
};

// Narrows a request's tools to the few that the pointer reads.
class Retriever {
 public:
  explicit Retriever(model::SentenceEncoder& encoder) : encoder_(encoder) {}

  // Throws as `forms::read_form` does for any tool, so that a bad one fails on the first request
  // and not on the day that it is first meant.
  Task<std::vector<Candidate>> shortlist(std::span<const contract::Tool> tools, const Input& input);

 private:
  static constexpr std::size_t kCacheBytes = std::size_t{16} << 20;

  Task<std::vector<Floats>> tool_vectors(std::span<const contract::Tool> tools);

  model::SentenceEncoder& encoder_;
  model::VectorCache vectors_{kCacheBytes};
};

}  // namespace offhand::pointer
