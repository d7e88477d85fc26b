// Which kernel serves `cutlass_scaled_mm`: W8A8, in int8 or e4m3.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_CHOICE_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_CHOICE_H_

#include <cstdint>

#include "native/nvidia/gpu.h"
#include "native/nvidia/ops/quantized/problem.h"
#include "native/nvidia/ops/quantized/tiles/plan.h"
#include "native/nvidia/product/sm90/tiling.h"

namespace infini::ops::nvidia {

enum class ScaledKernel : uint8_t {
  kWidened,  // Through float32, for int8 by block and any layout.
  kSquares,  // sm_80's large tiles.
  // By the most tokens of a tile.
  kThin16,
  kThin32,
  kHopperSplit,
  kHopperTiles,
};

struct ScaledChoice {
  ScaledKernel kernel;
  sm90::SplitPlan split = {};
  tiles::Plan tiles = {};
};

ScaledChoice ChooseScaledKernel(Gpu gpu, const ScaledProblem& problem);

const char* NameOf(ScaledKernel kernel);

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_CHOICE_H_
