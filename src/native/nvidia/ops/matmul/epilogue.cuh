// The epilogue of `fused_linear`: bias, gate and residual.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_MATMUL_EPILOGUE_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_MATMUL_EPILOGUE_CUH_

#include "native/nvidia/ops/matmul/problem.h"
#include "native/nvidia/product/runs.cuh"

namespace infini::ops::nvidia {

// It works on runs of neighbouring outputs. Runs of more than one need tensors
// with packed rows.
template <typename T>
class LinearEpilogue {
 public:
  template <int kRun>
  using TokenTerms = HeldRun<T, kRun>;  // The residual.

  template <int kRun>
  struct OutputTerms {
    HeldRun<T, kRun> bias;
    HeldRun<T, kRun> partner_bias;
  };

  explicit LinearEpilogue(const LinearProblem& problem)
      : bias_(problem.bias),
        residual_(problem.residual),
        out_(&problem.out),
        partner_offset_(problem.factors.gated
                            ? static_cast<int>(problem.factors.outputs())
                            : 0) {}

  __device__ bool gated() const { return partner_offset_ != 0; }
  __device__ bool has_token_terms() const { return residual_.data != nullptr; }

  static __device__ void Prefetch(int /*token*/, int /*output*/) {}

  template <int kRun>
  __device__ TokenTerms<kRun> FetchForToken(int token, int output) const {
    return residual_.template LoadOrZeros<kRun>(token, output);
  }

  template <int kRun>
  __device__ OutputTerms<kRun> FetchForOutputs(int output) const {
    return {bias_.template LoadOrZeros<kRun>(0, output),
            bias_.template LoadOrZeros<kRun>(0, output + partner_offset_)};
  }

  // Without a gate or a residual.
  static __device__ float Apply(float sum, TokenTerms<1> /*residual*/,
                                const OutputTerms<1>& terms) {
    return sum + terms.bias[0];
  }

  template <int kRun>
  __device__ void Store(int token, int output, const float (&sums)[kRun],
                        const float (&partners)[kRun],
                        const TokenTerms<kRun>& residual,
                        const OutputTerms<kRun>& terms) const {
    float results[kRun];
#pragma unroll
    for (int i = 0; i < kRun; ++i) {
      float result = sums[i] + terms.bias[i];
      if (gated()) {
        result = __fdividef(result, 1 + __expf(-result)) *
                 (partners[i] + terms.partner_bias[i]);
      }
      results[i] = result + residual[i];
    }
    StoreRun(results, out_.template At<kRun>(token, output));
  }

 private:
  struct Matrix {
    explicit Matrix(const Tensor* tensor) {
      if (tensor == nullptr) return;
      data = tensor->data<T>();
      row_stride = tensor->ndim() == 2 ? tensor->stride(0) : 0;
      column_stride = tensor->stride(-1);
    }

    template <int kRun>
    __device__ T* At(int64_t row, int64_t column) const {
      return data + row * row_stride + column * (kRun > 1 ? 1 : column_stride);
    }

    template <int kRun>
    __device__ HeldRun<T, kRun> LoadOrZeros(int row, int column) const {
      if (data == nullptr) return {};
      return HeldRun<T, kRun>::Load(At<kRun>(row, column));
    }

    T* data = nullptr;
    int64_t row_stride = 0;
    int64_t column_stride = 0;
  };

  Matrix bias_;
  Matrix residual_;
  Matrix out_;
  int partner_offset_;
};

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_MATMUL_EPILOGUE_CUH_
