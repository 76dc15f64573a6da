#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace offhand::english {

// Counts sentences as characters arrive. A sentence counts only once the next one starts, since
// until then "3." may become "3.14".
class SentenceCounter {
 public:
  void add(char32_t character);
  [[nodiscard]] std::size_t count() const { return count_; }

 private:
  // What the text ends with, apart from closing quotes, brackets and white space.
  enum class Ending : std::uint8_t {
    none,
    lead_in,    // "Dr.", "1." of a list, or a comma: more must follow, even on another line.
    uncertain,  // "etc." or "...": an end only before a capital.
    spaced,     // An end before white space.
    unspaced,   // "。": an end before anything.
  };

  [[nodiscard]] bool starts_sentence(char32_t character) const;
  [[nodiscard]] Ending ending_after(char32_t character) const;
  [[nodiscard]] Ending ending_after_period() const;

  std::size_t count_ = 0;
  Ending ending_ = Ending::none;
  bool has_words_ = false;  // In this sentence.
  bool closed_ = false;     // A quote or bracket has closed since the ending.
  bool after_space_ = false;
  bool after_line_break_ = false;
  std::u32string word_;  // The last letters, digits and periods in a row.
  bool line_has_words_ = false;
  bool word_starts_line_ = true;
};

}  // namespace offhand::english
