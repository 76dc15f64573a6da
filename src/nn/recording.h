#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <vector>

#include "kernels/device.h"
#include "nn/attention.h"
#include "nn/relative_attention.h"

namespace offhand::nn {

// A `Pass` as dispatches of kernels/shaders. Layers go on naming floats by their place in this
// memory, and each stretch of those has a counterpart in the GPU's scratch buffer.
class Recording {
 public:
  explicit Recording(Workspace& workspace) : workspace_(workspace) {}

  // Inputs come first.
  void add_input(std::span<const float> floats);
  void add_output(std::span<const float> floats);
  // The workspace's floats, which take the place of those that it gave before.
  void set_intermediates(std::span<const float> floats);

  void transform(std::size_t rows, std::size_t width, const RowSource& source, float* out);
  void project(std::size_t rows, const RowSource& source,
               std::span<const kernels::Product> products, const Adapter* adapter);
  // Heads lie end to end in a row, and keys and values have one stride. `values` may be null.
  void store(const Heads& heads, std::span<const Place> places, HeadRows keys, const float* values,
             const kernels::KeyValues& memory);
  // Both leave the results in place of the queries. Places have no bias and no window.
  void attend(const Heads& heads, std::span<const Place> places, HeadRows queries,
              const kernels::KeyValues& memory);
  void attend(const RelativeAttention& attention, const Tree& tree,
              std::span<const Tree::Block> blocks, float* queries);

  kernels::DeviceHandle submit(std::span<const float> results);

 private:
  using Id = kernels::Device::Id;
  using Word = std::uint32_t;

  struct Stretch {
    std::span<const float> floats;
    std::size_t address = 0;
  };
  // Scratch that each layer uses again.
  struct Area {
    std::size_t address = 0;
    std::size_t size = 0;
  };
  struct Call {
    kernels::Shader shader;
    kernels::Dispatch::Constants constants;
    std::array<std::size_t, 2> items;
    std::array<Id, 4> buffers;
  };

  [[nodiscard]] std::size_t address_of(const float* floats) const;
  std::size_t reserve(Area& area, std::size_t size);
  Id buffer_of(const float* vector, std::size_t size);
  void add(const Call& call, std::initializer_list<std::size_t> parameters);
  void add_rows(std::size_t rows, kernels::Dispatch::Constants shape, const RowSource& source,
                std::size_t out);

  Workspace& workspace_;
  std::vector<Stretch> stretches_{1};  // The first is of the intermediates.
  std::vector<float> inputs_;
  std::size_t scratch_floats_ = 0;
  std::size_t code_words_ = 0;
  Area intermediates_, layer_input_, low_rank_;
  std::vector<Word> tables_;
  std::vector<kernels::Dispatch> dispatches_;
};

}  // namespace offhand::nn
