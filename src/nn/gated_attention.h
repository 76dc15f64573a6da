#pragma once

#include "nn/attention.h"

namespace offhand::nn {

// `Attention::add_self` for a query layer that gives each head a gate after its query (Qiu et al.
// 2025). The head's output is multiplied by the gate's sigmoid.
void add_gated(const Attention& layer, Workspace& workspace, std::span<const Place> places,
               const RowSource& input, kernels::KeyValues& memory, float* residual);

}  // namespace offhand::nn
