#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace offhand::english {

// [begin, end), of bytes, tokens or words.
struct Range {
  std::size_t begin = 0, end = 0;

  [[nodiscard]] std::size_t size() const { return end - begin; }
  [[nodiscard]] bool holds(std::size_t at) const { return begin <= at && at < end; }
  [[nodiscard]] bool overlaps(Range other) const { return begin < other.end && other.begin < end; }
};

// The position of `word` in a list such as "mon|monday tue|tuesday", where bars join spellings of
// one entry. -1 if it is not there.
int index_in(const char* list, std::string_view word);

// A text as runs of letters, runs of digits and single marks. An index outside the text gives an
// empty word, so looking ahead is safe.
class Words {
 public:
  enum class Split : std::uint8_t {
    // For reading numbers and dates. Scripts without spaces put their letters right beside a number
    // or a unit, so each of those stands alone, and ’, –, ⁄ and × are read as their ASCII forms.
    quantities,
    // For copying values. The letters of any script stay together, with their accents. A value
    // starts and ends between these, so models with different tokenizers can vote on the same
    // spans.
    spans,
  };

  explicit Words(std::string_view text, Split split = Split::quantities);

  std::size_t size() const { return words_.size(); }
  // With its ASCII letters in lower case.
  std::string_view operator[](std::size_t at) const;
  std::uint32_t begin(std::size_t at) const { return words_[at].begin; }
  std::uint32_t end(std::size_t at) const { return words_[at].end; }

  // These three keep the text's own spelling.
  std::string_view text() const { return text_; }
  std::string_view text_of(Range words) const;
  std::string_view text_of(std::size_t at) const { return text_of({at, at + 1}); }
  Range bytes_of(Range words) const { return {begin(words.begin), end(words.end - 1)}; }
  // The words that hold any of these bytes.
  Range covering(Range bytes) const;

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
  // The white space between it and the word before.
  std::string_view gap_before(std::size_t at) const;
  // The end of the text counts as the start of a line.
  bool starts_line(std::size_t at) const;
  // It is one of these marks, with no space on either side.
  bool links(std::size_t at, const char* marks) const;

 private:
  struct Word {
    std::uint32_t begin, end;
    std::uint32_t length;  // In `lower_`, where a typographic mark is shortened to its ASCII form.
    bool capital;
  };
  std::string text_;
  std::string lower_;
  std::vector<Word> words_;
};

// "getHTTPStatus.v2" as "get http status v2".
std::string words_of(std::string_view name);

}  // namespace offhand::english
