#include "calls/written/written.h"

#include <algorithm>

namespace offhand::written {
namespace {

// Walks a text in step with its parsed value.
class Reader {
 public:
  Reader(std::string_view text, std::span<const WrittenToken> tokens)
      : text_(text), tokens_(tokens) {}

  Written read(const Json& value) {
    skip_punctuation();
    const std::size_t begin = at_;
    Written written;
    if (value.is_structured()) {
      written.value = Json(value.type());
      read_parts(value, written.parts);
    } else {
      written.value = value;
      skip_scalar();
    }
    // Only the token after a number says that it has no more digits.
    written.probability = probability(begin, at_ + (value.is_number() ? 1 : 0));
    return written;
  }

 private:
  void read_parts(const Json& container, std::vector<Written>& parts) {
    ++at_;
    if (container.is_object()) {
      for (const auto& [key, member] : container.get_ref<const Json::object_t&>()) {
        skip_punctuation();
        skip_scalar();
        parts.push_back(read(member));
        parts.back().key = key;
      }
    } else {
      for (const Json& item : container.get_ref<const Json::array_t&>()) {
        parts.push_back(read(item));
      }
    }
    skip_punctuation();
    ++at_;
  }

  void skip_punctuation() { at_ = text_.find_first_not_of(" \t\n,:", at_); }

  void skip_scalar() {
    if (text_[at_] != '"') {
      at_ = std::min(text_.find_first_of(" \t\n,]}", at_), text_.size());
      return;
    }
    for (++at_; text_[at_] != '"'; ++at_) at_ += text_[at_] == '\\' ? 1 : 0;
    ++at_;
  }

  [[nodiscard]] float probability(std::size_t begin, std::size_t end) const {
    float product = 1;
    for (auto token = std::ranges::upper_bound(tokens_, begin, {}, &WrittenToken::end);
         token != tokens_.end(); ++token) {
      product *= token->probability;
      if (token->end >= end) break;
    }
    return product;
  }

  std::string_view text_;
  std::span<const WrittenToken> tokens_;
  std::size_t at_ = 0;
};

}  // namespace

Written read_written(std::string_view text, std::span<const WrittenToken> tokens) {
  return Reader(text, tokens).read(parse_json(text));
}

}  // namespace offhand::written
