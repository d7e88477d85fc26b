// Which kernel serves a product with a packed weight: W4A16 or W8A16.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZATION_CHOICE_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZATION_CHOICE_H_

#include "native/nvidia/gpu.h"
#include "native/nvidia/ops/matmul/problem.h"
#include "native/nvidia/product/packed/tiles.h"
#include "native/nvidia/product/sm90/packed_tiling.h"
#include "native/nvidia/product/thin/stream_plan.h"

namespace infini::ops::nvidia {

enum class PackedKernel : uint8_t {
  kNone,  // The steps must come apart, or the weight be dequantized.
  kThin,
  kHopperSplit,
  kHopperPersistent,
};

struct PackedChoice {
  PackedKernel kernel;
  sm90::SplitPlan plan = {};
  thin::StreamPlan stream = {};
};

// The problem's weight has whole tiles.
PackedChoice ChoosePackedKernel(Gpu gpu, const LinearProblem& problem,
                                const PackedTiles& tiles);

const char* NameOf(PackedKernel kernel);

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZATION_CHOICE_H_
