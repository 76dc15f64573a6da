#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace offhand::text {

// The position of `word` in a list such as "mon|monday tue|tuesday", where bars join spellings of
// one entry. -1 if it is not there.
int index_in(const char* list, std::string_view word);

// A text as the readers of numbers and dates see it: runs of letters, runs of digits and single
// marks, in lower case. An index outside the text gives an empty word, so looking ahead is safe.
class Words {
 public:
  explicit Words(std::string_view text);

  std::size_t size() const { return words_.size(); }
  std::string_view operator[](std::size_t at) const;
  std::uint32_t begin(std::size_t at) const { return words_[at].begin; }
  std::uint32_t end(std::size_t at) const { return words_[at].end; }

  bool is(std::size_t at, const char* list) const { return index(at, list) >= 0; }
  int index(std::size_t at, const char* list) const;
  // Moves `at` past the word if it is in the list.
  bool take(std::size_t& at, const char* list) const;
  // Some word from `first` up to `last` is in the list.
  bool has(const char* list, std::size_t first = 0, std::size_t last = SIZE_MAX) const;

  bool is_digits(std::size_t at) const;
  bool is_letters(std::size_t at) const;
  bool is_capital(std::size_t at) const;
  // The value of a run of `least` to `most` digits, or -1.
  int digits(std::size_t at, std::size_t least, std::size_t most) const;
  // No space comes between it and the word before.
  bool joined(std::size_t at) const;
  // It is one of these marks, with no space on either side.
  bool links(std::size_t at, const char* marks) const;

 private:
  struct Word {
    std::uint32_t begin, end;
    std::uint32_t length;  // In `lower_`, where a typographic mark is shortened to its ASCII form.
    bool capital;
  };
  std::string lower_;
  std::vector<Word> words_;
};

// Sorts plain structs that start with a span, as two 32-bit numbers. One sort serves every type,
// which keeps the wasm small.
void sort_by_span(void* items, std::size_t count, std::size_t size);
template <class Item>
void sort_by_span(std::vector<Item>& items) {
  static_assert(std::is_trivially_copyable_v<Item>);
  sort_by_span(items.data(), items.size(), sizeof(Item));
}

}  // namespace offhand::text
