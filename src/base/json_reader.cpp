// The library's parser cannot pause, takes half a second for the strings of a large request, and
// searches an ordered object for every key, which is quadratic.
#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/json.h"
#include "base/utf8.h"

namespace offhand {
namespace {

constexpr std::size_t kBytesASlice = 16 << 10;

void refuse_repeats(const std::vector<std::string>& keys) {
  // By hash first, since comparing many keys takes long.
  std::vector<std::pair<std::size_t, std::string_view>> sorted;
  sorted.reserve(keys.size());
  for (const std::string& key : keys) sorted.emplace_back(std::hash<std::string>()(key), key);
  std::sort(sorted.begin(), sorted.end(), [](const auto& a, const auto& b) {
    return a.first != b.first ? a.first < b.first : a.second < b.second;
  });
  const auto repeated = std::adjacent_find(sorted.begin(), sorted.end());
  if (repeated == sorted.end()) return;
  throw Error(
      ErrorCode::invalid_request, "bad_json",
      "The key \"" + std::string(repeated->second) + "\" appears twice in one JSON object.");
}

class JsonReader {
 public:
  explicit JsonReader(std::string_view text)
      : text_(text.data()), size_(text.size()), at_(text.starts_with("\uFEFF") ? 3 : 0) {}

  // Takes a scalar or an opening bracket, and whatever that ends. False once the document is whole.
  bool read_next() {
    if (open_.back().end == '}') {
      open_.back().keys.push_back(string());
      require(take_mark(':'));
    }
    if (const bool is_array = take_mark('['); is_array || take_mark('{')) {
      open(is_array ? ']' : '}');
      if (next_mark() != open_.back().end) return true;
    } else {
      open_.back().values.push_back(scalar());
    }
    while (take_mark(open_.back().end)) {
      if (open_.size() == 1) return false;
      close();
    }
    require(open_.size() > 1 && take_mark(','));
    return true;
  }

  [[nodiscard]] std::size_t position() const { return at_; }
  Json result() { return std::move(open_.front().values.front()); }

 private:
  struct Container {
    unsigned char end = 0;
    std::vector<std::string> keys{};
    Json::array_t values{};
  };

  // Zero at the end.
  [[nodiscard, gnu::always_inline]] unsigned char peek() const {
    return at_ < size_ ? text_[at_] : 0;
  }

  bool take(unsigned char byte) {
    if (peek() != byte) return false;
    ++at_;
    return true;
  }

  unsigned char next_mark() {
    while (peek() == ' ' || peek() == '\n' || peek() == '\r' || peek() == '\t') ++at_;
    return peek();
  }

  bool take_mark(unsigned char mark) { return next_mark() == mark && take(mark); }

  bool take_word(std::string_view word) {
    if (!std::string_view(text_ + at_, size_ - at_).starts_with(word)) return false;
    at_ += word.size();
    return true;
  }

  void require(bool is_valid) const {
    if (is_valid) return;
    throw Error(ErrorCode::invalid_request, "bad_json",
                "The JSON is not valid at byte " + std::to_string(at_ + 1) + ".");
  }

  Json scalar() {
    if (peek() == '"') return string();
    if (peek() <= '9') return number();
    if (take_word("null")) return nullptr;
    if (take_word("true")) return true;
    require(take_word("false"));
    return false;
  }

  void take_digits() {
    const std::size_t first = at_;
    while (peek() >= '0' && peek() <= '9') ++at_;
    require(at_ > first);
  }

  Json number() {
    const char* first = text_ + at_;
    const bool is_negative = take('-');
    if (!take('0')) take_digits();
    if (take('.')) take_digits();
    if (take('e') || take('E')) {
      if (!take('+')) take('-');
      take_digits();
    }
    const auto is_whole = [&](auto& value) {
      const auto [end, fault] = std::from_chars(first, text_ + at_, value);
      return fault == std::errc() && end == text_ + at_;
    };
    if (std::int64_t value = 0; is_negative && is_whole(value)) return value;
    if (std::uint64_t value = 0; is_whole(value)) return value;
    const double value = std::strtod(std::string(first, text_ + at_).c_str(), nullptr);
    require(std::isfinite(value));
    return value;
  }

  std::string string() {
    require(take_mark('"'));
    std::string value;
    for (;;) {
      const std::size_t first = at_;
      for (unsigned char byte = peek(); byte >= ' ' && byte != '"' && byte != '\\'; byte = peek()) {
        ++at_;
        if (byte >= 0x80) take_rest_of(byte);
      }
      value.append(text_ + first, at_ - first);
      if (take('"')) return value;
      require(take('\\'));
      append_escaped(value);
    }
  }

  // The ranges are those of RFC 3629, which has no surrogates or overlong forms.
  void take_rest_of(unsigned char lead) {
    require(lead >= 0xC2 && lead <= 0xF4);
    require(peek() >= (lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80));
    require(peek() <= (lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF));
    for (int left = lead >= 0xF0 ? 3 : lead >= 0xE0 ? 2 : 1; left > 0; --left, ++at_) {
      require((peek() & 0xC0) == 0x80);
    }
  }

  char32_t code_unit() {
    std::uint32_t unit = 0;
    require(size_ - at_ >= 4 &&
            std::from_chars(text_ + at_, text_ + at_ + 4, unit, 16).ptr == text_ + at_ + 4);
    at_ += 4;
    return unit;
  }

  void append_escaped(std::string& value) {
    if (!take('u')) {
      const std::size_t kind = std::string_view("\"\\/bfnrt").find(static_cast<char>(peek()));
      require(kind != std::string_view::npos);
      value += "\"\\/\b\f\n\r\t"[kind];
      ++at_;
      return;
    }
    char32_t code = code_unit();
    if (code >> 11 == 0xD800 >> 11) {
      require(code < 0xDC00 && take_word("\\u"));
      const char32_t low = code_unit();
      require(low >> 10 == 0xDC00 >> 10);
      code = 0x10000 + ((code & 0x3FF) << 10 | (low & 0x3FF));
    }
    std::array<char, 4> bytes{};
    value.append(bytes.data(), write_utf8(bytes.data(), code));
  }

  void open(unsigned char end) {
    if (open_.size() > kMaxJsonDepth) {
      throw Error(ErrorCode::invalid_request, "too_deep",
                  "The JSON nests deeper than " + std::to_string(kMaxJsonDepth) + " levels.");
    }
    open_.push_back({end});
  }

  void close() {
    Container last = std::move(open_.back());
    open_.pop_back();
    if (last.end == ']') return open_.back().values.push_back(Json(std::move(last.values)));
    refuse_repeats(last.keys);
    Json& object = open_.back().values.emplace_back(Json::object());
    object.get_ref<Json::object_t&>().reserve(last.keys.size());
    for (std::size_t i = 0; i < last.keys.size(); ++i) {
      append_member(object, std::move(last.keys[i]), std::move(last.values[i]));
    }
  }

  const char* text_;
  std::size_t size_, at_;
  std::vector<Container> open_{1};  // The first entry receives the document.
};

}  // namespace

Task<Json> read_json(std::string_view text) {
  JsonReader reader(text);
  for (std::size_t slice_start = 0; reader.read_next();) {
    if (reader.position() - slice_start < kBytesASlice) continue;
    slice_start = reader.position();
    co_await Pause{};
  }
  co_return reader.result();
}

}  // namespace offhand
