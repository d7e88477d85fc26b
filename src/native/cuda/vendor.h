#ifndef INFINI_OPS_NATIVE_CUDA_VENDOR_H_
#define INFINI_OPS_NATIVE_CUDA_VENDOR_H_

// The vendor that this build's portable kernels are compiled for.

#include "core/fail.h"
#include "core/host_device.h"
#include "infini/ops/device.h"

#if defined(INFINI_OPS_WITH_METAX)
#include "native/cuda/vendors/metax.h"
#elif defined(INFINI_OPS_WITH_ILUVATAR)
#include "native/cuda/vendors/iluvatar.h"
#elif defined(INFINI_OPS_WITH_MOORE)
#include "native/cuda/vendors/moore.h"
#elif defined(INFINI_OPS_WITH_HYGON)
#include "native/cuda/vendors/hygon.h"
#endif

#ifdef INFINI_OPS_WITH_NVIDIA
#include "native/cuda/vendors/nvidia.h"
#else
#include "native/cuda/vendors/plain.h"
#endif

#ifdef INFINI_OPS_GPU_LACKS_DOUBLE
#include "native/cuda/vendors/no_double.h"
#endif

namespace infini::ops::cuda {

inline void CheckStatus(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or the next launch would report it again.
  FailBackend(action, " failed: ", cudaGetErrorString(status));
}

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_VENDOR_H_
