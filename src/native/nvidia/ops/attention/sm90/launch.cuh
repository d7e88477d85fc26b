#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_LAUNCH_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_LAUNCH_CUH_

#include "native/nvidia/ops/attention/sm90/kernel.cuh"

namespace infini::ops::nvidia::sm90 {

// Calls `visitor` with the plain kernel's `Shape`.
template <typename T, typename Visitor>
void VisitPlainShape(const Attention& attention, int multiprocessors,
                     Visitor visitor) {
  const int size = attention.head_size;
  if (size <= 80 && PrefersTallTiles(attention, multiprocessors)) {
    return size <= 64 ? visitor(Shape<T, 64, 64, 128, 3>())
                      : visitor(Shape<T, 80, 80, 96, 3>());
  }
  if (size <= 64) return visitor(Shape<T, 64, 64, 128>());
  if (size <= 96) return visitor(Shape<T, 96, 96, 128>());
  if (size <= 128) return visitor(Shape<T, 128, 128, 128>());
  if (size > 192) return visitor(Shape<T, 256, 256, 64>());
  attention.value_size <= 128 ? visitor(Shape<T, 192, 128, 96>())
                              : visitor(Shape<T, 192, 192, 64>());
}

template <typename T, bool kIsGeneral>
void Attend(const Context& context, const Attention& attention,
            const Pass& pass, const Sharing& sharing, cuda::Scratch& scratch,
            cuda::WriteSet writes) {
  const int multiprocessors = cuda::MultiprocessorCount(context);
  const auto launch = [&](auto shape) {
    using S = decltype(shape);
    const Plan plan =
        PlanTiles(attention, pass, sharing, S::kRows, S::kKeys, scratch);
    cuda::Launch<AttentionKernel<S>>(
        context,
        {BlocksFor(attention, plan, multiprocessors), S::kThreads,
         sizeof(typename S::Shared), writes},
        attention, plan);
  };
  if constexpr (kIsGeneral) {
    cuda::VisitPaddedHeadSize(attention, [&](auto size) {
      launch(Shape<T, size, size, GeneralKeys(size), 2, true>());
    });
  } else {
    VisitPlainShape<T>(attention, multiprocessors, launch);
  }
}

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_LAUNCH_CUH_
