// 8-bit products on the thin skeleton.

#include "native/nvidia/ops/quantized/epilogue.cuh"
#include "native/nvidia/ops/quantized/kernels.h"
#include "native/nvidia/product/thin/by_block.cuh"
#include "native/nvidia/product/thin/kernel.cuh"

namespace infini::ops::nvidia {

namespace {

// The skeleton fetches an output's terms last, where each channel's scale would
// be one more wait for memory. It fetches a token's first.
struct EagerEpilogue : ScalingEpilogue {
  using ScalingEpilogue::ScalingEpilogue;

  template <int kRun>
  struct TokenTerms {
    float scale;
    ScalingEpilogue::OutputTerms<kRun> outputs;
  };

  template <int kRun>
  __device__ TokenTerms<kRun> FetchForToken(int token, int output) const {
    return {ScalingEpilogue::FetchForToken<kRun>(token, output),
            ScalingEpilogue::FetchForOutputs<kRun>(output)};
  }

  template <int kRun>
  __device__ std::nullptr_t FetchForOutputs(int /*output*/) const {
    return {};
  }

  template <int kRun>
  __device__ void Store(int token, int output, const float (&sums)[kRun],
                        const float (&partners)[kRun],
                        const TokenTerms<kRun>& terms,
                        std::nullptr_t /*fetched*/) const {
    ScalingEpilogue::Store(token, output, sums, partners, terms.scale,
                           terms.outputs);
  }
};

// Widening e4m3 takes registers that the shape does not count.
template <typename S, int kBlocks>
struct AtOnce : S {
  static constexpr int BlocksAtOnce(bool /*norms*/) { return kBlocks; }
};

template <typename Format>
void Launch(const Context& context, const ScaledProblem& problem,
            const Format& weight, ScaledKernel kernel) {
  using thin::Shape;
  constexpr bool kIsByBlock = Format::kIsByBlock;
  const thin::Task task(context, problem.factors(), weight,
                        EagerEpilogue(problem));
  if (kernel == ScaledKernel::kThin32) {
    using S = AtOnce<Shape<4, kIsByBlock ? 2 : 4, 2, 1>, 2>;
    return thin::Launch<S, false>(
        context, task,
        DenseScheduler(task.tokens, task.outputs, S::kTokens, S::kRows),
        problem.out);
  }
  const auto launch = [&](auto shape) {
    using S = decltype(shape);
    thin::Launch<S, false>(
        context, task, RowScheduler{CeilDiv(task.outputs, S::kRows), S::kRows},
        problem.out);
  };
  if (task.tokens <= thin::kGroupSize)
    return launch(AtOnce<std::conditional_t<kIsByBlock, Shape<1, 2, 2, 2>,
                                            Shape<1, 1, 4, 4>>,
                         4>());
  launch(std::conditional_t<std::is_integral_v<typename Format::Input>,
                            Shape<2, 2, 4, 2>, AtOnce<Shape<2, 2, 4, 4>, 2>>());
}

}  // namespace

void MultiplyScaledThin(const Context& context, const ScaledProblem& problem,
                        ScaledKernel kernel) {
  if (problem.is_int8())
    return Launch(context, problem, thin::Plain<int8_t>(problem.weight),
                  kernel);
  const thin::Plain<Float8E4M3> codes(problem.weight);
  if (!problem.is_by_block()) return Launch(context, problem, codes, kernel);
  Launch(context, problem,
         thin::ByBlock{codes, {problem.terms, Extent(problem.weight, 0)}},
         kernel);
}

}  // namespace infini::ops::nvidia
