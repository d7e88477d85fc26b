// How a kernel's threads are laid out. The vendor's header has defined `dim3`.

#ifndef INFINI_OPS_NATIVE_CUDA_GRID_H_
#define INFINI_OPS_NATIVE_CUDA_GRID_H_

#include <cstddef>

namespace infini::ops::cuda {

// Which blocks are sure to be resident together, and so may wait for each
// other. Only NVIDIA's kernels may ask for any.
struct Residency {
  unsigned cluster_blocks = 1;  // From sm_90 on.
  bool is_cooperative = false;  // All of them, or else the launch fails.
  // Blocks of the next kernel, too. Otherwise the driver gives the L1 cache all
  // the shared memory that this kernel's own blocks leave. The same for all of
  // a kernel's launches.
  bool admits_next_kernel = false;
};

struct GridShape {
  unsigned blocks;
  dim3 threads;
  size_t shared_bytes;
  Residency residency;
};

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_GRID_H_
