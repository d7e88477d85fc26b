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
    using C = CodeType;
    constexpr bool kOnSums = true;
    VisitDecoder<
        Decoder<T, C::kInt4, 128, T, kOnSums>,
        Decoder<T, C::kInt4, 128, AnyFloats, kOnSums>,
        Decoder<T, C::kInt4, 16, T>, Decoder<T, C::kInt4, 16, AnyFloats>,
        Decoder<T, C::kInt8, 64, AnyFloats, kOnSums>,
        Decoder<T, C::kInt8, 16, AnyFloats>,
        Decoder<T, C::kE4M3, 64, AnyFloats, kOnSums>,
        Decoder<T, C::kE4M3, 16, AnyFloats>, Decoder<T, C::kE2M1, 16, uint8_t>,
        Decoder<T, C::kE2M1, 16, Float8E4M3>>(tiles, launch);
  });
}

}  // namespace infini::ops::nvidia
