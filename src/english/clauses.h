#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace offhand::pointer {

// [begin, end), of bytes, tokens or words.
struct Range {
  std::size_t begin = 0, end = 0;

  [[nodiscard]] std::size_t size() const { return end - begin; }
  [[nodiscard]] bool holds(std::size_t at) const { return begin <= at && at < end; }
  [[nodiscard]] bool overlaps(Range other) const { return begin < other.end && other.begin < end; }
};

// A text as runs of letters, runs of digits and single signs. Values start and end between these,
// which lets models with different tokenizers vote on the same spans.
class Words {
 public:
  explicit Words(std::string_view text);

  [[nodiscard]] std::string_view text() const { return text_; }
  [[nodiscard]] std::size_t size() const { return bytes_.size(); }
  [[nodiscard]] std::string_view at(std::size_t word) const { return text_of({word, word + 1}); }
  [[nodiscard]] Range bytes_of(Range words) const;
  [[nodiscard]] std::string_view text_of(Range words) const;
  // The words that hold any of these bytes.
  [[nodiscard]] Range covering(Range bytes) const;

  [[nodiscard]] bool spells(std::size_t word, std::string_view lower_case) const;
  // `list` has lower-case words with a space before and after each.
  [[nodiscard]] bool is_among(std::size_t word, std::string_view list) const;
  [[nodiscard]] bool ends_sentence(std::size_t word) const;

  // The stretches between sentence ends and conjunctions, each of which may be its own request.
  [[nodiscard]] std::vector<Range> clauses() const;

 private:
  std::string_view text_;
  std::vector<Range> bytes_;
};

// "getHTTPStatus.v2" as "get http status v2".
std::string words_of(std::string_view name);

}  // namespace offhand::pointer
