#include "nn/pass.h"

#include <algorithm>

#include "nn/recording.h"

namespace offhand::nn {

Pass::Pass(Workspace& workspace, Spans inputs, Spans outputs) : workspace_(workspace) {
  if (workspace.device() == nullptr) return;
  recording_ = std::make_unique<Recording>(workspace);
  for (const auto input : inputs) recording_->add_input(input);
  for (const auto output : outputs) recording_->add_output(output);
  workspace.recording_ = recording_.get();
}

Pass::~Pass() {
  if (recording_) workspace_.recording_ = nullptr;
}

void Pass::copy(std::span<const float> row, float* to) {
  if (recording_) return recording_->transform(1, row.size(), rows_of(row.data()), to);
  std::ranges::copy(row, to);
}

kernels::DeviceHandle Pass::submit(std::span<const float> results) {
  workspace_.recording_ = nullptr;
  return std::exchange(recording_, nullptr)->submit(results);
}

Task<> Pass::finish(std::span<float> results) {
  if (!recording_) co_return;
  const kernels::DeviceHandle pass = submit(results);
  while (!workspace_.device()->read(pass.id(), results.data())) co_await Pause{};
}

void Pass::finish_unwatched() {
  if (recording_) submit({});
}

}  // namespace offhand::nn
