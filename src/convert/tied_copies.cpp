#include "convert/tied_copies.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "weights/hash.h"

namespace offhand::convert {

void TiedCopies::add(std::string name, std::size_t file, std::uint64_t offset, std::uint64_t end) {
  copies_.push_back({std::move(name), file, offset, end});
}

void TiedCopies::check(std::size_t file, std::uint64_t position, std::string_view chunk) {
  if (!drops_any()) return;
  for (Copy& copy : copies_) {
    const std::uint64_t stop = std::min(copy.end, position + chunk.size());
    if (copy.file != file || copy.next >= stop) continue;
    copy.hash = weights::mix_bytes(copy.hash, chunk.substr(copy.next - position, stop - copy.next));
    copy.next = stop;
  }
  const Copy& kept = copies_.front();
  for (const Copy& copy : copies_) {
    if (kept.next != kept.end || copy.next != copy.end || copy.hash == kept.hash) continue;
    const std::string fault =
        "Tensor " + copy.name + " differs from " + kept.name + ", to which config.json ties it.";
    if (!copy.name.ends_with("lm_head.weight")) throw bad_model(fault);
    throw Error(ErrorCode::model_unavailable, "own_head",
                fault + " Set tie_word_embeddings to false there.");
  }
}

}  // namespace offhand::convert
