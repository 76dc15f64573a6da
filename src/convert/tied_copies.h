#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace offhand::convert {

// A checkpoint may store its tied embedding several times, and a pack holds it once. Whether the
// copies are equal shows only as they stream past.
class TiedCopies {
 public:
  // The first is the one that is kept. Offsets are within the file of that index.
  void add(std::string name, std::size_t file, std::uint64_t offset, std::uint64_t end);
  [[nodiscard]] bool drops_any() const { return copies_.size() > 1; }

  // Takes every byte of every file, in order. Throws `model_unavailable` at the end of a copy that
  // differs: with the reason `own_head` for lm_head, which a second conversion can keep.
  void check(std::size_t file, std::uint64_t position, std::string_view chunk);

 private:
  struct Copy {
    std::string name;
    std::size_t file;
    std::uint64_t next, end;
    std::uint64_t hash = 0;
  };

  std::vector<Copy> copies_;
};

}  // namespace offhand::convert
