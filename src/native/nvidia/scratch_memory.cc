// Scratch memory comes from the graph that is being captured, or else a pool.
// Some devices, such as fractional vGPUs, have no pools.

#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "native/cuda/devices.h"
#include "native/cuda/kept_buffers.h"
#include "native/cuda/scratch.h"
#include "native/cuda/vendor.h"
#include "native/nvidia/graph_memory.h"

namespace infini::ops::cuda {

namespace {

bool HasPools(int device) {
  const char* const text = std::getenv("INFINI_OPS_MEMORY_POOLS");
  const std::string_view setting = text == nullptr ? "" : text;
  Require(setting.empty() || setting == "0" || setting == "1",
          "INFINI_OPS_MEMORY_POOLS must be 0 or 1, got \"", setting, "\"");
  int is_supported = 0;
  CheckStatus(cudaDeviceGetAttribute(&is_supported,
                                     cudaDevAttrMemoryPoolsSupported, device),
              "describing a device");
  return is_supported != 0 && setting != "0";
}

// Ours, or null. The default one gives its memory back at each synchronization.
cudaMemPool_t PoolOf(const Context& context) {
  static PerDevice<cudaMemPool_t> pools;
  return pools.Get(context, [&]() -> cudaMemPool_t {
    if (!HasPools(context.device.index())) return nullptr;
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

void ReturnToGraph(const Loan& loan, void* /*stream*/) {
  static_cast<nvidia::GraphBuffer*>(loan.record)->is_lent = false;
}

void ReturnToPool(const Loan& loan, void* stream) {
  cudaFreeAsync(loan.data, static_cast<cudaStream_t>(stream));
}

}  // namespace

Loan Borrow(const Context& context, std::size_t size, bool holds_counters) {
  if (auto* buffer = nvidia::BorrowFromGraph(context, size, holds_counters))
    return {buffer->data, ReturnToGraph, buffer, holds_counters};
  auto* const pool = PoolOf(context);
  if (pool == nullptr) return BorrowKeptBuffer(context, size);
  Loan loan{nullptr, ReturnToPool};
  CheckStatus(
      cudaMallocFromPoolAsync(&loan.data, size, pool,
                              static_cast<cudaStream_t>(context.stream)),
      "allocating scratch memory");
  return loan;
}

}  // namespace infini::ops::cuda
