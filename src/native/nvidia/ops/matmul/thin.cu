#include "core/trace.h"
#include "native/nvidia/ops/matmul/choice.h"
#include "native/nvidia/ops/matmul/thin.cuh"
#include "native/nvidia/ops/matmul/thin.h"

namespace infini::ops::nvidia {

namespace {

template <typename T>
thin::Matrix<T> MatrixOf(const Tensor* tensor) {
  if (tensor == nullptr) return {};
  return {tensor->data<T>(), tensor->ndim() == 2 ? tensor->stride(0) : 0,
          tensor->stride(-1)};
}

template <typename T, int kHalves, bool kNorms>
void LaunchGroups(const Context& context, ProductKernel kernel,
                  const thin::Task<T>& task, const Tensor& out) {
  const auto launch = [&](auto shape) {
    using S = decltype(shape);
    const int64_t blocks =
        CeilDiv(thin::GroupCount(task.outputs, task.gated), S::kGroups);
    cuda::Launch<thin::Kernel<T, S, kHalves, kNorms>>(
        context, {blocks, thin::kThreads, 0, {&out}}, task);
  };
  if (kernel == ProductKernel::kThinDeep) {
    return launch(std::conditional_t<kHalves == 1, thin::Shape<1, 16, 8>,
                                     thin::Shape<1, 12, 6>>());
  }
  if constexpr (kHalves == 1) {
    if (kernel == ProductKernel::kThinLight)
      return launch(thin::Shape<1, 4, 4>());
  } else if constexpr (!kNorms) {
    if (kernel == ProductKernel::kThinLean)
      return launch(thin::Shape<2, 4, 2>());
  }
  launch(thin::Shape<2, 4, 4>());
}

template <typename T, bool kNorms>
void LaunchTokens(const Context& context, ProductKernel kernel,
                  const thin::Task<T>& task, const Tensor& out) {
  task.tokens <= 8 ? LaunchGroups<T, 1, kNorms>(context, kernel, task, out)
                   : LaunchGroups<T, 2, kNorms>(context, kernel, task, out);
}

}  // namespace

bool TryMultiplyThin(const Context& context, const Tensor& a, const Tensor& b,
                     const std::optional<Tensor>& c, const Tensor& y,
                     const Fusions& fusions) {
  const Tensor weight = SwapDims(b, -1, -2);
  const ProductKernel kernel =
      ChooseProductKernel(GpuOf(context), a, weight, y, fusions);
  if (kernel == ProductKernel::kCublasLt) return false;
  TraceKernel(NameOf(kernel));
  VisitType(HalfTypes{}, y.dtype(), [&](auto type) {
    using T = decltype(type);
    const thin::Task<T> task{MatrixOf<T>(&a),
                             MatrixOf<T>(&weight),
                             MatrixOf<T>(c ? &*c : nullptr),
                             MatrixOf<T>(fusions.residual),
                             MatrixOf<T>(&y),
                             MatrixOf<T>(fusions.norm_weight).data,
                             fusions.eps,
                             static_cast<int>(y.size(0)),
                             static_cast<int>(y.size(1)),
                             static_cast<int>(a.size(1)),
                             fusions.gated,
                             cuda::IsSettled(context, weight)};
    if constexpr (std::is_same_v<T, BFloat16>) {
      if (fusions.norm_weight)
        return LaunchTokens<T, true>(context, kernel, task, y);
    }
    LaunchTokens<T, false>(context, kernel, task, y);
  });
  return true;
}

}  // namespace infini::ops::nvidia
