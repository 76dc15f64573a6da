#pragma once

#include "convert/source_model.h"

namespace offhand::convert {

// Follows the files that sentence-transformers keeps beside a model, and throws `bad_model` for
// what is not implemented and for a BERT that is no embedder. The config gains `embedding`, with
// only the keys that differ from the plain mean, since heads are tied to them:
//   pooling         the modes, whose results are joined
//   include_prompt  false if the prompt's tokens are not pooled
//   layers          "normalize", or the activation of a Dense module, whose tensors are `dense.N.*`
//   dimensions      how many of the result's are kept
//   lowercase       true if the tokenizer was made to lowercase
// It may also gain `embedding_input`:
//   max_tokens      where the library would cut a text
//   prompts         {default, query, passage}
void read_sentence_modules(const TextFiles& files, SourceModel& model);

}  // namespace offhand::convert
