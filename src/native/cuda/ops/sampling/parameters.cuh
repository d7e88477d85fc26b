// Parameters on the host travel inside kernel launches, never by a copy, which
// would synchronize and could not be captured.

#ifndef INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_PARAMETERS_CUH_
#define INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_PARAMETERS_CUH_

#include <utility>

#include "infini/ops/operators/top_k_top_p_sampling_from_logits.h"
#include "native/cuda/launch.cuh"
#include "native/cuda/scratch.h"
#include "ops/sampling/sampling.h"

namespace infini::ops::cuda {

template <typename T>
struct Parcel {
  static constexpr int kCapacity = 256;

  T values[kCapacity];
};

template <typename T>
__global__ void DeliverKernel(const Parcel<T> parcel, T* out) {
  AwaitEarlierKernels();
  out[threadIdx.x] = parcel.values[threadIdx.x];
}

// If `source` is on the host, makes `values` readable on the device.
template <typename T, typename Types>
void BringToDevice(const Context& context, Scratch& scratch,
                   const std::optional<Tensor>& source,
                   RowValues<T, Types>& values) {
  if (!source || source->device() == context.device || !values.vector) return;
  const AnyVector<T, Types> host = std::exchange(values.vector, {});
  const auto count = static_cast<int64_t>(source->numel());
  values.constant = host[0];
  int64_t equal = 1;
  while (equal < count && host[equal] == host[0]) ++equal;
  if (equal == count) return;

  T* const device = scratch.Take<T>(count);
  for (int64_t first = 0; first < count; first += Parcel<T>::kCapacity) {
    const auto size = static_cast<unsigned>(
        Min<int64_t>(Parcel<T>::kCapacity, count - first));
    Parcel<T> parcel{};
    for (unsigned i = 0; i < size; ++i) parcel.values[i] = host[first + i];
    Launch<DeliverKernel<T>>(context, {1, size}, parcel, device + first);
  }
  values.vector = AnyVector<T, Types>(Tensor(device, {count}, kDataTypeOf<T>));
}

// The call as kernels can read it.
inline Sampling SamplingOnDevice(const Context& context, Scratch& scratch,
                                 const TopKTopPSamplingFromLogitsArgs& args) {
  Require(
      args.seed || !CaptureOf(context),
      "`seed` must be given during a graph capture; for fresh draws on each "
      "replay, also pass `offset` as a device tensor and advance it");
  Sampling sampling(args);
  BringToDevice(context, scratch, args.top_k, sampling.top_k);
  BringToDevice(context, scratch, args.top_p, sampling.top_p);
  BringToDevice(context, scratch, args.temperature.tensor,
                sampling.temperature);
  BringToDevice(context, scratch, args.seed.tensor, sampling.seed);
  BringToDevice(context, scratch, args.offset.tensor, sampling.offset);
  return sampling;
}

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_PARAMETERS_CUH_
