// How a kernel's threads are laid out. The vendor's header has defined `dim3`.

#ifndef INFINI_OPS_NATIVE_CUDA_GRID_H_
#define INFINI_OPS_NATIVE_CUDA_GRID_H_

#include <cstddef>
#include <cstdint>

namespace infini::ops::cuda {

// How an SM divides its memory between shared memory and the L1 cache.
enum class Carveout : uint8_t {
  // What the kernel's own blocks need. But one that starts early keeps what the
  // kernel before it had, and so may a whole chain of them.
  kAny,
  kSharedMemory,  // So that the next kernel's blocks fit too.
  kCache,         // For loads in flight, which wait in the L1 cache.
};

// Which blocks are sure to be resident together, and so may wait for each
// other. Only NVIDIA's kernels may ask for any.
struct Residency {
  unsigned cluster_blocks = 1;         // From sm_90 on.
  bool is_cooperative = false;         // All of them, or else the launch fails.
  Carveout carveout = Carveout::kAny;  // The same for all a kernel's launches.
};

struct GridShape {
  unsigned blocks;
  dim3 threads;
  size_t shared_bytes;
  Residency residency;
};

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_GRID_H_
