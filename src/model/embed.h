#pragma once

#include <cstddef>

#include "contract/request.h"
#include "model/job.h"
#include "model/sentence_encoder.h"

namespace offhand::model {

// In a request, where a text that is not cut is one. Their vectors take about 100 MB as JSON.
inline constexpr std::size_t kMaxPassages = 16'384;

// The embed task. It checks every text before it embeds any.
Job embed(contract::EmbedRequest request, const SentenceEncoder& encoder);

}  // namespace offhand::model
