#pragma once

// A form as the tokens that follow the text. scripts/train/pointing/layout.py does the same.

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "calls/forms/form.h"
#include "calls/pointer/input.h"
#include "nn/batch.h"
#include "text/tokenizer.h"

namespace offhand::pointer {

enum class Purpose : std::uint8_t { tool, record, reply };

// What the pointer is asked to fill.
struct Subject {
  Purpose purpose = Purpose::tool;
  std::string_view name;
  std::string_view description;
  std::string_view pointer;  // To its schema in the request, for errors.
  const forms::Form* form = nullptr;
  std::vector<std::size_t> slots;    // Those of the form that are shown.
  std::vector<std::size_t> asked{};  // Those of them that a reply was asked for.

  [[nodiscard]] bool asks(std::size_t slot) const {
    return std::ranges::find(asked, slot) != asked.end();
  }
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

// It stops once the pages hold more than `kMaxWork` tokens.
Task<Layout> lay_out(const Subject& subject, const model::Component& base);

// Turns a schema's words into tokens, and notes whether any were too many to show.
class Wording {
 public:
  static constexpr std::size_t kMaxNameTokens = 24;

  struct Heading {
    nn::Tokens name, description;
  };

  explicit Wording(const text::Tokenizer& tokenizer) : tokenizer_(tokenizer) {}

  nn::Tokens tokenize(std::string_view words, std::size_t most = kMaxNameTokens);
  Heading heading(std::string_view name, std::string_view description);
  [[nodiscard]] bool is_abridged() const { return is_abridged_; }

 private:
  const text::Tokenizer& tokenizer_;
  bool is_abridged_ = false;
};

// "Yes" or "no" for a boolean.
std::string words_of(const forms::SlotOption& option);

}  // namespace offhand::pointer
