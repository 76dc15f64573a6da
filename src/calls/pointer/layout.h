#pragma once

// A form as the tokens that follow the text. scripts/train/pointing/layout.py does the same.

#include <cstdint>
#include <string_view>
#include <vector>

#include "calls/forms/form.h"
#include "english/words.h"
#include "nn/batch.h"
#include "text/tokenizer.h"

namespace offhand::pointer {

using english::Range;
using english::Words;

enum class Purpose : std::uint8_t { tool, record, reply };

// What the pointer is asked to fill.
struct Subject {
  Purpose purpose = Purpose::tool;
  std::string_view name;
  std::string_view description;
  const forms::Form* form = nullptr;
  std::vector<std::size_t> slots;  // Those of the form that are asked for.
};

// The head's inputs beside the words, in the order in which it was trained.
enum class Trait : std::uint8_t {
  tool,
  text,
  integer,
  number,
  date,
  time,
  date_time,
  option,
  yes,
  no,
  list,
  required,
};
inline constexpr std::size_t kTraits = static_cast<std::size_t>(Trait::required) + 1;

// The tool, a slot that takes a span, or one option of a slot. Ranges count the page's tokens.
struct Item {
  Range name;
  Range context;  // The slot's name and description, or the tool's.
  Trait kind = Trait::tool;
  bool is_list = false;
  bool required = false;
};

// As much of a form as one pass reads. Its first item is the tool.
struct Page {
  nn::Tokens tokens;
  std::vector<Item> items;
};

struct Layout {
  std::vector<Page> pages;
  bool is_abridged = false;  // A name or a description was too long to show whole.
};

inline constexpr std::size_t kMaxPageTokens = 272;

Layout lay_out(const Subject& subject, const text::Tokenizer& tokenizer);

}  // namespace offhand::pointer
