// Scratch memory comes from the graph that is being captured, or else a pool.

#include <cstdint>

#include "native/cuda/devices.h"
#include "native/cuda/scratch.h"
#include "native/cuda/vendor.h"
#include "native/nvidia/graph_memory.h"

namespace infini::ops::cuda {

namespace {

// The default pool gives its memory back at each synchronization.
cudaMemPool_t PoolOf(const Context& context) {
  static PerDevice<cudaMemPool_t> pools;
  return pools.Get(context, [&] {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, context.device.index()};
    cudaMemPool_t pool = nullptr;
    CheckStatus(cudaMemPoolCreate(&pool, &properties),
                "creating a memory pool");
    uint64_t kept_bytes = uint64_t{128} << 20;
    CheckStatus(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold,
                                        &kept_bytes),
                "configuring a memory pool");
    return pool;
  });
}

}  // namespace

Loan Borrow(const Context& context, std::size_t size, bool holds_counters) {
  if (auto* buffer = nvidia::BorrowFromGraph(context, size, holds_counters))
    return {buffer->data, &buffer->is_lent};
  Loan loan;
  CheckStatus(
      cudaMallocFromPoolAsync(&loan.data, size, PoolOf(context),
                              static_cast<cudaStream_t>(context.stream)),
      "allocating scratch memory");
  return loan;
}

}  // namespace infini::ops::cuda
