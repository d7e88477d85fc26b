// Blocks that a launch promises to keep resident can wait for each other.

#include <cooperative_groups.h>

#include "expect.h"
#include "native/cuda/launch.cuh"

namespace {

namespace gpu = infini::ops::cuda;
using testing::Expect;

constexpr int kSkipped = 77;
constexpr unsigned kBlocks = 8;

__device__ unsigned arrivals;
__device__ unsigned seen[kBlocks];

__global__ void CountAfterGridBarrier() {
  gpu::AwaitEarlierKernels();
  atomicAdd(&arrivals, 1);
  cooperative_groups::this_grid().sync();
  seen[blockIdx.x] = atomicAdd(&arrivals, 0);
}

__global__ void MeasureCluster() {
  gpu::AwaitEarlierKernels();
#if __CUDA_ARCH__ >= 900
  seen[blockIdx.x] = cooperative_groups::this_cluster().num_blocks();
#endif
}

void ExpectAllSaw(unsigned value) {
  unsigned values[kBlocks] = {};
  Expect(cudaMemcpyFromSymbol(values, seen, sizeof(values)) == cudaSuccess);
  for (const unsigned each : values) Expect(each == value);
}

}  // namespace

int main() {
  if (cudaSetDevice(0) != cudaSuccess) {
    std::puts("needs a GPU");
    return kSkipped;
  }
  const infini::ops::Context context{
      infini::ops::Device(infini::ops::Device::Type::kNvidia, 0)};
  constexpr gpu::Residency kCooperative{1, true};

  gpu::Launch<CountAfterGridBarrier>(context,
                                     {kBlocks, 1, 0, {}, kCooperative});
  ExpectAllSaw(kBlocks);
  if (gpu::ArchitectureOf(context) >= 90) {
    gpu::Launch<MeasureCluster>(context, {kBlocks, 1, 0, {}, {4}});
    ExpectAllSaw(4);
  }
  testing::ExpectError(infini::ops::Error::Code::kBackend, "cooperative", [&] {
    gpu::Launch<CountAfterGridBarrier>(context,
                                       {1 << 20, 1, 0, {}, kCooperative});
  });
  return testing::failures;
}
