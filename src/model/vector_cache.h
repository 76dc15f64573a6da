#pragma once

#include <list>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace offhand::model {

// Results that depend only on a text. Past its byte cap, it drops the least recently used.
class VectorCache {
 public:
  explicit VectorCache(std::size_t max_bytes) : max_bytes_(max_bytes) {}

  // Null if it is absent. The pointer lasts until the next `add`.
  const std::vector<float>* find(std::string_view key);
  void add(std::string key, std::vector<float> values);

 private:
  using Entry = std::pair<std::string, std::vector<float>>;
  static std::size_t bytes_of(const Entry& entry);

  std::size_t max_bytes_;
  std::size_t bytes_ = 0;
  std::list<Entry> entries_;  // The most recently used first.
  std::unordered_map<std::string_view, std::list<Entry>::iterator> index_;
};

}  // namespace offhand::model
