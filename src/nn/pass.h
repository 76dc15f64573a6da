#pragma once

#include <initializer_list>
#include <memory>
#include <span>

#include "base/task.h"
#include "nn/workspace.h"

namespace offhand::nn {

// One run of rows through a network's layers, and the seam between the CPU and a GPU. While it
// lasts, the layers that are given its workspace either work at once, or are recorded and then run
// by `finish`. So between the two, only layers may touch its floats.
class Pass {
 public:
  using Spans = std::initializer_list<std::span<const float>>;

  // Besides the workspace's floats, layers may use `inputs`, and `outputs` once they have written
  // them.
  Pass(Workspace& workspace, Spans inputs, Spans outputs = {});
  Pass(const Pass&) = delete;
  Pass& operator=(const Pass&) = delete;
  ~Pass();

  // A `Pause`, except that a recording takes no time and is never interrupted.
  struct Break : Pause {
    bool is_skipped;
    [[nodiscard]] bool await_ready() const { return is_skipped; }
  };
  [[nodiscard]] Break pause() const { return {{}, recording_ != nullptr}; }

  void copy(std::span<const float> row, float* to);

  // Ends it, with `results` in place. They lie within one of its inputs or outputs, or are empty.
  Task<> finish(std::span<float> results);
  // Ends one whose results are only for later passes.
  void finish_unwatched();

 private:
  kernels::DeviceHandle submit(std::span<const float> results);

  Workspace& workspace_;
  std::unique_ptr<Recording> recording_;
};

}  // namespace offhand::nn
