// Packed products on the thin skeleton.

#include "native/nvidia/ops/matmul/epilogue.cuh"
#include "native/nvidia/ops/quantization/kernels.h"
#include "native/nvidia/product/thin/stream.cuh"

namespace infini::ops::nvidia {

void MultiplyPackedThin(const Context& context, const LinearProblem& problem,
                        const PackedTiles& tiles,
                        const thin::StreamPlan& plan) {
  VisitType(HalfTypes{}, problem.out.dtype(), [&](auto type) {
    using T = decltype(type);
    const auto launch = [&](auto decoder) {
      using D = decltype(decoder);
      const LinearEpilogue<T> epilogue(problem);
      if constexpr (kCanFuseNorm<T>) {
        if (problem.factors.norm_weight) {
          return thin::LaunchStream<D, true>(context, problem.factors, tiles,
                                             plan, epilogue, problem.out);
        }
      }
      thin::LaunchStream<D, false>(context, problem.factors, tiles, plan,
                                   epilogue, problem.out);
    };
    thin::VisitStreamDecoder<T>(tiles, launch);
  });
}

}  // namespace infini::ops::nvidia
