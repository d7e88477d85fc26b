// Which kernel serves `cutlass_scaled_mm`.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_CHOICE_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_CHOICE_H_

#include <cstdint>

#include "infini/ops/operators/cutlass_scaled_mm.h"
#include "native/nvidia/gpu.h"
#include "native/nvidia/product/sm90/tiling.h"

namespace infini::ops::nvidia {

enum class ScaledKernel : uint8_t {
  kWidened,  // Through float32, for e4m3, blocks and any layout.
  kSquares,  // sm_80's large tiles.
  // By the rows of a tile.
  kThin16,
  kThin32,
  kHopperSplit,
  // Persistent, by the tokens of a tile.
  kHopper128,
  kHopper256,
};

struct ScaledChoice {
  ScaledKernel kernel;
  sm90::SplitPlan plan = {};
};

ScaledChoice ChooseScaledKernel(Gpu gpu, const CutlassScaledMmArgs& args);

const char* NameOf(ScaledKernel kernel);

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_CHOICE_H_
