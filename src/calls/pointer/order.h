#pragma once

#include <cstddef>
#include <vector>

namespace offhand::pointer {

// The indices of `keys` from the least to the greatest, with equal ones in their own order.
std::vector<std::size_t> ascending(const std::vector<float>& keys);

// Every list is sorted through that one routine, since each `std::sort` adds kilobytes of wasm.
template <class Item, class Key>
void sort_by(std::vector<Item>& items, Key key) {
  std::vector<float> keys;
  keys.reserve(items.size());
  for (const Item& item : items) keys.push_back(static_cast<float>(key(item)));
  std::vector<Item> sorted;
  sorted.reserve(items.size());
  for (const std::size_t index : ascending(keys)) sorted.push_back(std::move(items[index]));
  items = std::move(sorted);
}

}  // namespace offhand::pointer
