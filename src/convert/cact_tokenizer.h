#pragma once

#include <string>

#include "base/json.h"
#include "convert/cact_cursor.h"

namespace offhand::convert {

// The SentencePiece vocabulary of a .cact file, as the text of a tokenizer.json with a merge for
// each way to make a piece of two others. Adds the ids of its special tokens to `config`.
std::string cact_tokenizer_json(CactCursor blob, Json& config);

}  // namespace offhand::convert
