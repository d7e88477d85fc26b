#ifndef INFINI_OPS_NATIVE_CUDA_VENDOR_H_
#define INFINI_OPS_NATIVE_CUDA_VENDOR_H_

// The vendor that this build's portable kernels are compiled for.

#include "core/fail.h"
#include "native/cuda/vendors/nvidia.h"

namespace infini::ops::cuda {

inline void CheckStatus(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or the next launch would report it again.
  FailBackend(action, " failed: ", cudaGetErrorString(status));
}

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_VENDOR_H_
