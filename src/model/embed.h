#pragma once

#include "contract/request.h"
#include "model/job.h"
#include "model/sentence_encoder.h"

namespace offhand::tasks {

// Checks every text before it embeds any.
Job embed(contract::EmbedRequest request, const SentenceEncoder& encoder);

}  // namespace offhand::tasks
