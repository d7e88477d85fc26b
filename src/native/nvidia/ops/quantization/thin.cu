// Packed products on the thin skeleton.

#include "native/nvidia/ops/matmul/epilogue.cuh"
#include "native/nvidia/ops/quantization/kernels.h"
#include "native/nvidia/product/thin/kernel.cuh"
#include "native/nvidia/product/thin/packed.cuh"

namespace infini::ops::nvidia {

namespace {

template <typename D, bool kNorms>
void LaunchDecoder(const Context& context, const LinearProblem& problem,
                   const PackedTiles& tiles, const PackedChoice& choice) {
  using thin::PackedShape;
  const Factors& factors = problem.factors;
  const thin::Task task(context, factors, thin::Packed<D>{tiles, choice.ahead},
                        LinearEpilogue<typename D::Input>(problem));
  const auto launch = [&](auto shape) {
    using S = decltype(shape);
    thin::Launch<S, kNorms>(context, task,
                            DenseScheduler(task.tokens, task.outputs, S::kTokens,
                                           S::kRows / (factors.gated ? 2 : 1)),
                            problem.out);
  };
  if constexpr (std::is_same_v<D, Decoder<BFloat16, CodeType::kInt4, 32, BFloat16>>) {
    if (choice.shape == 1) return launch(PackedShape<1, 1, 2, 1, 4>());
    if (choice.shape == 2) return launch(PackedShape<1, 1, 4, 1, 3>());
    if (choice.shape == 3) return launch(PackedShape<1, 1, 4, 2, 2>());
    if (choice.shape == 4) return launch(PackedShape<1, 2, 1, 1, 4>());
    if (choice.shape == 5) return launch(PackedShape<1, 2, 2, 2, 2>());
    if (choice.shape == 6) return launch(PackedShape<1, 2, 4, 1, 2>());
    if (choice.shape == 7) return launch(PackedShape<1, 4, 1, 1, 2>());
    if (choice.shape == 8) return launch(PackedShape<2, 4, 1, 1, 2>());
  }
  if (task.tokens <= thin::kGroupSize) return launch(PackedShape<1, 2, 2, 1, 2>());
  launch(PackedShape<2, 2, 2, 1, 2>());
}

}  // namespace

void MultiplyPackedThin(const Context& context, const LinearProblem& problem,
                        const PackedTiles& tiles, const PackedChoice& choice) {
  VisitType(HalfTypes{}, problem.out.dtype(), [&](auto type) {
    using T = decltype(type);
    using C = CodeType;
    VisitDecoder<Decoder<T, C::kInt4, 32, T>, Decoder<T, C::kInt4, 16, AnyFloats>,
                 Decoder<T, C::kInt8, 16, AnyFloats>, Decoder<T, C::kE4M3, 16, AnyFloats>,
        Decoder<T, C::kE2M1, 32, uint8_t>, Decoder<T, C::kE2M1, 16, Float8E4M3>>(tiles, [&](auto decoder) {
      using D = decltype(decoder);
      if constexpr (kCanFuseNorm<T>) {
        if (problem.factors.norm_weight)
          return LaunchDecoder<D, true>(context, problem, tiles, choice);
      }
      LaunchDecoder<D, false>(context, problem, tiles, choice);
    });
  });
}

}  // namespace infini::ops::nvidia
