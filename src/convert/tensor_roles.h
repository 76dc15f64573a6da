#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "base/json.h"

namespace offhand::convert {

// Which of a checkpoint's tensors an architecture uses, and under what names.
class TensorRoles {
 public:
  // `names` are all the checkpoint's tensors. Throws `bad_model` on an unknown architecture.
  // With `own_head`, a stored lm_head is kept even if the config ties it.
  TensorRoles(const Json& config, const std::set<std::string, std::less<>>& names,
              bool own_head = false);

  // The tensor's name in a pack, or nothing if the engine has no use for it.
  [[nodiscard]] std::optional<std::string> pack_name(std::string_view name) const;
  // Whether it is one of the names of the token embedding.
  [[nodiscard]] bool is_embedding(std::string_view name) const {
    return embedding_aliases_.contains(usual_name(name));
  }

 private:
  enum class Kind : std::uint8_t { adapter, bert, deberta, laya, t5, decoder };

  static Kind kind_of(const Json& config);
  [[nodiscard]] std::string usual_name(std::string_view name) const;

  Kind kind_;
  // Tied embeddings go by several names, and a checkpoint may hold any of them.
  std::string embedding_name_;
  std::string embedding_source_;
  std::set<std::string, std::less<>> embedding_aliases_;
};

// True of a convolution's weights, which a pack holds as one vector: each channel's taps in turn.
bool is_convolution(std::string_view pack_name);

}  // namespace offhand::convert
