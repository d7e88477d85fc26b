// Packed products on the Hopper skeleton.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZATION_SM90_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZATION_SM90_CUH_

#include "native/nvidia/ops/matmul/epilogue.cuh"
#include "native/nvidia/ops/quantization/kernels.h"
#include "native/nvidia/product/sm90/packed.cuh"
#include "native/nvidia/product/sm90/split.cuh"

namespace infini::ops::nvidia::sm90 {

template <typename T>
void MultiplyPacked(const Context& context, const LinearProblem& problem,
                    const PackedTiles& tiles, const SplitPlan& plan) {
  LaunchSplit(context, problem.factors,
              Packed<T>(problem.factors, tiles, plan.tiling), plan,
              LinearEpilogue<T>(problem), problem.out);
}

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZATION_SM90_CUH_
