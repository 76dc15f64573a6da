#include "calls/pointer/order.h"

#include <algorithm>
#include <numeric>

namespace offhand::pointer {

std::vector<std::size_t> ascending(const std::vector<float>& keys) {
  std::vector<std::size_t> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  const auto precedes = [&](std::size_t a, std::size_t b) {
    return keys[a] < keys[b] || (keys[a] == keys[b] && a < b);
  };
  std::ranges::make_heap(order, precedes);
  std::ranges::sort_heap(order, precedes);
  return order;
}

}  // namespace offhand::pointer
