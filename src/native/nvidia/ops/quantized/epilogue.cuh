// The epilogue of `cutlass_scaled_mm`: a scale for each token and each output,
// and a bias.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_EPILOGUE_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_EPILOGUE_CUH_

#include "native/nvidia/ops/quantized/scaling.h"
#include "native/nvidia/product/runs.cuh"

namespace infini::ops::nvidia {

// It works on runs of neighbouring outputs. Runs of more than one need an
// output and a bias with packed rows.
class ScalingEpilogue {
 public:
  template <int kRun>
  using TokenTerms = float;  // The scale.

  template <int kRun>
  struct OutputTerms {
    float scales[kRun];
  };

  explicit ScalingEpilogue(const ScaledProblem& problem) : scaling_(problem) {}

  static constexpr __device__ bool gated() { return false; }
  static constexpr __device__ bool has_token_terms() { return true; }

  __device__ void Prefetch(int token, int output) const {
    scaling_.ForScalesOf(token, output,
                         [](const float* scale) { cuda::PrefetchLine(scale); });
  }

  template <int kRun>
  __device__ float FetchForToken(int token, int /*output*/) const {
    return scaling_.RowScale(token);
  }

  template <int kRun>
  __device__ OutputTerms<kRun> FetchForOutputs(int output) const {
    OutputTerms<kRun> terms;
#pragma unroll
    for (int i = 0; i < kRun; ++i)
      terms.scales[i] = scaling_.ColumnScale(output + i);
    return terms;
  }

  template <int kRun>
  __device__ void Store(int token, int output, const float (&sums)[kRun],
                        const float (&/*partners*/)[kRun], float token_scale,
                        const OutputTerms<kRun>& terms) const {
    const shared::Floats<2>& out = scaling_.out();
    const int64_t offset = out.OffsetOf(token, output);
    float results[kRun];
#pragma unroll
    for (int i = 0; i < kRun; ++i)
      results[i] = sums[i] * token_scale * terms.scales[i];
    const auto store = [&](auto type) {
      using Out = decltype(type);
      if (const shared::Floats<2>& bias = scaling_.bias()) {
        const auto run =
            cuda::LoadPack<kRun>(static_cast<Out*>(bias.elements.data) +
                                 bias.OffsetOf(token, output));
#pragma unroll
        for (int i = 0; i < kRun; ++i) results[i] += run[i];
      }
      StoreRun(results, static_cast<Out*>(out.elements.data) + offset);
    };
    if (out.elements.dtype == DataType::kFloat32) return store(float{});
    out.elements.dtype == DataType::kFloat16 ? store(Float16{})
                                             : store(BFloat16{});
  }

 private:
  Scaling scaling_;
};

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_EPILOGUE_CUH_
