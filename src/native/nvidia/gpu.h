// All that the choice of a kernel knows of the device. Each family chooses in
// one pure function, in its `choice.cc`.

#ifndef INFINI_OPS_NATIVE_NVIDIA_GPU_H_
#define INFINI_OPS_NATIVE_NVIDIA_GPU_H_

#include "native/cuda/devices.h"

namespace infini::ops::nvidia {

#ifdef INFINI_OPS_WITH_SM90A
inline constexpr bool kHasHopperKernels = true;
#else
inline constexpr bool kHasHopperKernels = false;
#endif

struct Gpu {
  int multiprocessors;
  bool runs_hopper_kernels;
};

inline Gpu GpuOf(const Context& context) {
  return {cuda::MultiprocessorCount(context),
          kHasHopperKernels && cuda::ArchitectureOf(context) == 90};
}

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_GPU_H_
