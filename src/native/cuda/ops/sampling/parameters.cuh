// Parameters on the host travel inside kernel launches, never by a copy, which
// would synchronize and could not be captured.

#ifndef INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_PARAMETERS_CUH_
#define INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_PARAMETERS_CUH_

#include <utility>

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

// If `given` is on the host, makes `values` readable on the device.
template <typename Number, typename T, typename Types>
void BringToDevice(const Context& context, Scratch& scratch,
                   const TensorOr<Number>& given, RowValues<T, Types>& values) {
  const std::optional<Tensor>& source = given.tensor;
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

template <typename Args>
void BringFiltersToDevice(const Context& context, Scratch& scratch,
                          const Args& args, FilteredRows& rows) {
  BringToDevice<double>(context, scratch, args.temperature, rows.temperature);
  BringToDevice<int64_t>(context, scratch, args.top_k, rows.top_k);
  BringToDevice<double>(context, scratch, args.top_p, rows.top_p);
}

template <typename Args>
void BringSamplingToDevice(const Context& context, Scratch& scratch,
                           const Args& args, Sampling& sampling) {
  BringFiltersToDevice(context, scratch, args, sampling);
  BringToDevice(context, scratch, args.seed, sampling.draws.seed);
  BringToDevice(context, scratch, args.offset, sampling.draws.offset);
}

inline void RequireSeedInCapture(const Context& context,
                                 const TensorOr<int64_t>& seed) {
  Require(
      seed || !CaptureOf(context),
      "`seed` must be given during a graph capture; for fresh draws on each "
      "replay, also pass `offset` as a device tensor and advance it");
}

// The call as kernels can read it.
template <typename Args>
Sampling SamplingOnDevice(const Context& context, Scratch& scratch,
                          const Args& args) {
  RequireSeedInCapture(context, args.seed);
  Sampling sampling(args);
  BringSamplingToDevice(context, scratch, args, sampling);
  return sampling;
}

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_PARAMETERS_CUH_
