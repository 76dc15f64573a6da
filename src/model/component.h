#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "arch/network.h"
#include "base/json.h"
#include "nn/adapter.h"
#include "text/tokenizer.h"
#include "weights/tensor_store.h"

namespace offhand::model {

class Component;
struct ComponentPlan;

// The part of a recipe that says how to use a model.
struct Settings {
  std::string text_prefix;  // Put before a text that is embedded, unless it is of a kind.
  std::string query_prefix;
  std::string passage_prefix;
  std::size_t max_embed_tokens = 0;  // Where the model's own library would cut a text.
  std::vector<std::string> scripts;  // Those that it can read. Empty if any that it has tokens for.
  float similarity_weight = 0;       // Turns a cosine into a score.
  float score_prior_weight = 0;      // The share of the prior that a score question takes off.
  Json raw;  // All of it, for a role to read its own keys with arch::Config.
};

// What a head is tied to: the files that a model was converted from, or the bytes of one
// conversion. Release 0.1.0 knew only the second, which also stands in where a pack names no files.
enum class Basis : std::uint8_t { source, bytes };

// What an adapter is for. A pointer fills in calls, and records too if there is no extractor.
enum class Role : std::uint8_t { pointer, decisions, extractor };

// A network with one of its adapters.
struct Adapted {
  const Component& base;
  const nn::Adapter& adapter;
  const weights::TensorStore& tensors;  // The adapter's own, with its `head.*`.
  const Json& settings;                 // Those of the adapter's config.json.
  const Component& own;                 // The adapter's component.
};

// One network with its tokenizer and weights, or one adapter, which has only weights.
class Component {
 public:
  Component(const ComponentPlan& plan, kernels::Device* device);

  // Takes the pack's bytes until it is full, and returns those that are left.
  std::string_view fill(std::string_view bytes);
  [[nodiscard]] bool is_full() const { return has_text() && tensors_.is_full(); }

  // Takes a manifest's `source`. A conversion knows the hashes of its files only at their end.
  void set_source(const Json& source);

  // Call one of these once, when it is full: the first for a network, the second for an adapter.
  void build(const ComponentPlan& plan, nn::Workspace& workspace, std::size_t context_length);
  void attach(const ComponentPlan& plan, Component& base);

  [[nodiscard]] const text::Tokenizer& tokenizer() const { return *tokenizer_; }
  [[nodiscard]] arch::Network& network() const { return *network_; }
  [[nodiscard]] const Settings& settings() const { return settings_; }
  // Tells one network, with its pooling and its decisions adapter, from another. It is no check
  // for damage.
  [[nodiscard]] std::uint64_t fingerprint(Basis basis) const;
  // Null if no adapter with this role is loaded for this network.
  [[nodiscard]] const Adapted* adapted(Role role) const;

 private:
  void sample(std::string_view bytes);
  [[nodiscard]] bool has_text() const { return tokenizer_ || tokenizer_bytes_ == 0; }

  Settings settings_;
  std::string pooling_;  // Empty for the plain mean.
  bool has_own_prefix_;  // It is not one that release 0.1.0 would have used.
  std::optional<std::uint64_t> source_hash_;
  std::uint64_t sampled_hash_ = 0;
  std::size_t next_sample_ = 0;  // Counted from the next byte to come.
  std::size_t tokenizer_bytes_;
  std::string tokenizer_json_;
  std::optional<text::Tokenizer> tokenizer_;
  weights::TensorStore tensors_;
  std::unique_ptr<arch::Network> network_;
  std::array<std::optional<Adapted>, 3> adapted_;  // By role.
  std::optional<nn::Adapter> adapter_;
};

}  // namespace offhand::model
