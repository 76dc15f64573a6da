#include "model/vector_cache.h"

namespace offhand::model {

std::size_t VectorCache::bytes_of(const Entry& entry) {
  constexpr std::size_t kBookkeeping = 96;
  return entry.first.size() + entry.second.size() * sizeof(float) + kBookkeeping;
}

const std::vector<float>* VectorCache::find(std::string_view key) {
  const auto found = index_.find(key);
  if (found == index_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, found->second);
  return &found->second->second;
}

void VectorCache::add(std::string key, std::vector<float> values) {
  if (index_.contains(key)) return;
  // Indexed before it is linked in, so that a failed allocation leaves the cache as it was.
  std::list<Entry> fresh;
  fresh.emplace_back(std::move(key), std::move(values));
  index_.emplace(fresh.front().first, fresh.begin());
  bytes_ += bytes_of(fresh.front());
  entries_.splice(entries_.begin(), fresh);
  while (bytes_ > max_bytes_) {
    bytes_ -= bytes_of(entries_.back());
    index_.erase(entries_.back().first);
    entries_.pop_back();
  }
}

}  // namespace offhand::model
