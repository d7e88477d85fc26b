#include "native/cuda/last_kernel.h"
#include "native/nvidia/ops/matmul/thin.cuh"
#include "native/nvidia/ops/matmul/thin.h"

namespace infini::ops::nvidia {

namespace {

constexpr int64_t kLargestExtent = 1 << 30;

template <typename T>
thin::Matrix<T> MatrixOf(const Tensor* tensor) {
  if (tensor == nullptr) return {};
  return {tensor->data<T>(), tensor->ndim() == 2 ? tensor->stride(0) : 0,
          tensor->stride(-1)};
}

template <typename T, int kHalves, bool kNorms>
void LaunchGroups(const Context& context, const thin::Task<T>& task) {
  const int64_t groups =
      CeilDiv(task.outputs, thin::kGroupRows) * (task.gated ? 2 : 1);
  const auto launch = [&](auto shape) {
    using S = decltype(shape);
    cuda::Launch<thin::Kernel<T, S, kHalves, kNorms>>(
        context, {CeilDiv(groups, S::kGroups), thin::kThreads}, task);
  };
  const int64_t multiprocessors = cuda::MultiprocessorCount(context);
  if (!task.gated && 2 * groups < 3 * multiprocessors) {
    // Few blocks must each have much in flight.
    return launch(std::conditional_t<kHalves == 1, thin::Shape<1, 16, 8>,
                                     thin::Shape<1, 12, 6>>());
  }
  // A weight of which the first round loads most is bound by latency.
  const bool is_small =
      groups * task.depth <= multiprocessors * 32 * thin::kStepDepth;
  if constexpr (kHalves == 1) {
    // Light blocks balance best, while the input is too small to matter.
    if (!is_small && !task.gated && task.tokens <= 4)
      return launch(thin::Shape<1, 4, 4>());
  } else if constexpr (!kNorms) {
    // Fewer registers leave the next kernel room to start.
    if (is_small) return launch(thin::Shape<2, 4, 2>());
  }
  launch(thin::Shape<2, 4, 4>());
}

template <typename T, bool kNorms>
void LaunchTokens(const Context& context, const thin::Task<T>& task) {
  task.tokens <= 8 ? LaunchGroups<T, 1, kNorms>(context, task)
                   : LaunchGroups<T, 2, kNorms>(context, task);
}

}  // namespace

bool TryMultiplyThin(const Context& context, const Tensor& a, const Tensor& b,
                     const std::optional<Tensor>& c, const Tensor& y,
                     const Fusions& fusions) {
  if (y.ndim() != 2 || y.size(0) > thin::kMostTokens ||
      !Contains(HalfTypes{}, y.dtype()))
    return false;
  const Tensor weight = b.T();
  const auto has_chunks = cuda::HasPackedRows<thin::kLaneDepth, Float16>;
  if (!has_chunks(a) || !has_chunks(weight) ||
      !InRange(Extent(a, 1) - 1, kLargestExtent) ||
      Extent(weight, 0) > kLargestExtent)
    return false;
  // The weights are applied before the norm's factor, which float16 has no
  // range for.
  if (fusions.norm_weight &&
      (y.dtype() != DataType::kBFloat16 || !has_chunks(*fusions.norm_weight)))
    return false;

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
      if (fusions.norm_weight) return LaunchTokens<T, true>(context, task);
    }
    LaunchTokens<T, false>(context, task);
  });
  cuda::NoteWrites(context, {&y});
  return true;
}

}  // namespace infini::ops::nvidia
