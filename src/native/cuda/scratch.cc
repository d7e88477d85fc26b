#include <cstdint>
#include <memory>

#include "native/cuda/devices.h"
#include "native/cuda/scratch.h"
#include "native/cuda/vendor.h"

namespace infini::ops::cuda {

namespace {

constexpr std::size_t kAlignment = 256;  // What cuBLASLt asks for.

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

Scratch::~Scratch() {
  for (int i = 0; i < allocation_count_; ++i) {
    if (allocations_[i].borrowed != nullptr) {
      allocations_[i].borrowed->is_lent = false;
    } else {
      cudaFreeAsync(allocations_[i].data,
                    static_cast<cudaStream_t>(context_.stream));
    }
  }
}

unsigned* Scratch::TakeCounters(std::size_t count) {
  const std::size_t size = count * sizeof(unsigned);
  const Allocation& allocation = Allocate(size, true);
  if (allocation.borrowed == nullptr) {
    CheckStatus(cudaMemsetAsync(allocation.data, 0, size,
                                static_cast<cudaStream_t>(context_.stream)),
                "clearing scratch memory");
  }
  return static_cast<unsigned*>(allocation.data);
}

void* Scratch::TakeBytes(std::size_t size) {
  if (size == 0) return nullptr;
  void* data = static_cast<char*>(context_.workspace) + workspace_used_;
  std::size_t room = context_.workspace_size - workspace_used_;
  if (std::align(kAlignment, size, data, room) != nullptr) {
    workspace_used_ = context_.workspace_size - room + size;
    return data;
  }
  return Allocate(size, false).data;
}

const Scratch::Allocation& Scratch::Allocate(std::size_t size,
                                             bool holds_counters) {
  if (allocation_count_ == kMostAllocations)
    FailBackend("a kernel asked for scratch memory too many times");
  GraphBuffer* const borrowed = BorrowFromGraph(context_, size, holds_counters);
  void* data = borrowed != nullptr ? borrowed->data : nullptr;
  if (borrowed == nullptr) {
    CheckStatus(
        cudaMallocFromPoolAsync(&data, size, PoolOf(context_),
                                static_cast<cudaStream_t>(context_.stream)),
        "allocating scratch memory");
  }
  return allocations_[allocation_count_++] = {data, borrowed};
}

}  // namespace infini::ops::cuda
