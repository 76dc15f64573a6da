#pragma once

// A text as an extractor reads it. scripts/train/documents/training.py does the same.

#include <span>

#include "model/component.h"

namespace offhand::pointer {

// With tokens that cover no bytes for the start of a line, of a block and of a column. Every tick
// box is written one way, and words in capitals get the tokens that they have in a sentence.
std::vector<text::Token> document_tokens(std::string_view text, const text::Tokenizer& tokenizer);

// Some of those, as a branch of the form.
nn::Tokens branch_of(std::span<const text::Token> tokens, const model::Component& base);

}  // namespace offhand::pointer
