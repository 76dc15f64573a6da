#include "nn/gated_attention.h"

#include "kernels/delta_rule.h"
#include "kernels/pool.h"

namespace offhand::nn {

void add_gated(const Attention& layer, Workspace& workspace, std::span<const Place> places,
               const RowSource& input, kernels::KeyValues& memory, float* residual) {
  const std::size_t rows = places.size();
  const std::size_t size = layer.head_size;
  const std::size_t key_width = layer.key.outputs();
  const HeadRows queries{workspace.floats(rows * (layer.query.outputs() + 2 * key_width)),
                         layer.query.outputs(), 2 * size};
  const HeadRows keys{queries.at(rows, 0), key_width, size};
  const HeadRows values{keys.at(rows, 0), key_width, size};
  project(workspace, rows, input,
          {layer.query.into(queries.start), layer.key.into(keys.start),
           layer.value.into(values.start)});
  layer.store(workspace, places, keys, values, memory);
  layer.attend(workspace, places, queries, memory, queries);
  // A row's heads close up over its gates, each of which has been used by then.
  kernels::parallel_for(rows, 8, [&](std::size_t first, std::size_t last, std::size_t) {
    for (std::size_t row = first; row < last; ++row) {
      for (std::size_t head = 0; head < layer.heads; ++head) {
        const float* attended = queries.at(row, head);
        kernels::sigmoid_gate({attended, size}, attended + size, queries.at(row, 0) + head * size);
      }
    }
  });
  project(workspace, rows, rows_of(queries.start, queries.row_stride),
          {layer.output.added_to(residual)});
}

}  // namespace offhand::nn
