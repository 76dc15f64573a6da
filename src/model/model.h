#pragma once

#include <deque>
#include <optional>
#include <string_view>

#include "model/sentence_encoder.h"
#include "model/services.h"
#include "model/text_generator.h"

namespace offhand::model {

// A pack in memory. Feed it the planned components' bytes, call `finish`, and then start jobs,
// which must not outlive it.
class Model {
 public:
  // With a `device`, the plan must have no `gpu_problem`.
  explicit Model(Plan plan, kernels::Device* device = nullptr);
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;

  void feed(std::string_view bytes);
  // Returns its tasks, limits, quantization and chat template.
  // `sources`, if not empty, has each component's `source` as it is known after feeding.
  Json finish(const Json& sources);

  // These throw `ineligible` if the task was not loaded.
  Decider& decider();
  Caller& caller(std::string_view task);
  SentenceEncoder& encoder();
  TextGenerator& text_generator();
  [[nodiscard]] const Component& reader() const;

  nn::Workspace& workspace() { return workspace_; }

 private:
  void require(std::string_view task) const;
  void take_roles(const Component& component, const ComponentPlan& plan);
  [[nodiscard]] Json limits() const;

  Plan plan_;
  nn::Workspace workspace_;
  std::deque<Component> components_;
  std::optional<SentenceEncoder> encoder_;
  std::optional<TextGenerator> text_generator_;
  std::unique_ptr<Decider> decider_;
  std::unique_ptr<Caller> caller_;
  Json chat_;
  bool is_ready_ = false;
};

}  // namespace offhand::model
