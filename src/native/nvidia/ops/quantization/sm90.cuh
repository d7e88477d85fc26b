// Packed products on the Hopper skeletons.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZATION_SM90_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZATION_SM90_CUH_

#include "native/nvidia/ops/matmul/epilogue.cuh"
#include "native/nvidia/ops/quantization/kernels.h"
#include "native/nvidia/product/sm90/packed.cuh"
#include "native/nvidia/product/sm90/persistent.cuh"
#include "native/nvidia/product/sm90/split.cuh"

namespace infini::ops::nvidia::sm90 {

template <typename T>
void MultiplyPacked(const Context& context, const LinearProblem& problem,
                    const PackedTiles& tiles, const PackedChoice& choice) {
  const Factors& factors = problem.factors;
  const LinearEpilogue<T> epilogue(problem);
  if (choice.kernel == PackedKernel::kHopperPersistent) {
    return LaunchPersistent<Packed<T>, kMostPackedTokens>(
        context, factors, epilogue, problem.out, tiles);
  }
  LaunchSplit(context, factors, Packed<T>(factors, choice.plan.tiling, tiles),
              choice.plan, epilogue, problem.out);
}

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZATION_SM90_CUH_
