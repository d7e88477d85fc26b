// torch's allocator reserves a capture's memory only if torch began the
// capture. In any other, temporaries would return to the general pool while
// the graph still writes them, so such a capture gets a private pool from us.

#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAException.h>
#include <c10/util/ScopeExit.h>

#include <atomic>
#include <map>
#include <mutex>
#include <utility>

#include "torch/bridge/streams.h"
#include "torch/bridge/version.h"

namespace infini::ops::aten {
namespace {

namespace allocator = c10::cuda::CUDACachingAllocator;

using CaptureId = unsigned long long;  // NOLINT(google-runtime-int)
using PoolId = std::pair<CaptureId, CaptureId>;

struct Capture {
  bool is_foreign = false;
  bool holds_pool = false;
  std::atomic<bool> is_destroyed = false;
};

struct Registry {
  std::mutex mutex;
  std::map<std::pair<CaptureId, c10::DeviceIndex>, Capture> captures;
};

// Never destroyed: graphs may be, after statics are.
Registry& TheRegistry() {
  static auto* const kRegistry = new Registry;
  return *kRegistry;
}

// Each of torch's own ids has a half that is 0.
PoolId PoolOf(CaptureId capture) { return {capture + 1, ~CaptureId{0}}; }

// torch has no query for it, so this looks where an allocation lands. Its other
// allocators have no pools.
bool AllocatesFromGeneralPool() {
  if (allocator::name() != "native") return false;
  const c10::DataPtr probe = allocator::get()->allocate(1);
  const auto address = reinterpret_cast<size_t>(probe.get());
  for (const auto& segment : allocator::snapshot().segments) {
    if (address - segment.address < static_cast<size_t>(segment.total_size))
      return segment.owner_private_pool_id == PoolId();
  }
  return true;
}

// Other vendors may lack user objects, so their pools are never released.
void WatchForDestruction([[maybe_unused]] cudaStream_t stream,
                         [[maybe_unused]] Capture& capture) {
#ifdef INFINI_OPS_WITH_NVIDIA
  cudaStreamCaptureStatus status{};
  cudaGraph_t graph = nullptr;
  C10_CUDA_CHECK(cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph));
  // On a thread of the driver's, which must not wait for the allocator.
  const auto mark = [](void* watched) {
    static_cast<Capture*>(watched)->is_destroyed = true;
  };
  cudaUserObject_t object = nullptr;
  C10_CUDA_CHECK(cudaUserObjectCreate(&object, &capture, mark, 1,
                                      cudaUserObjectNoDestructorSync));
  C10_CUDA_CHECK(
      cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
#endif
}

void ReleaseDestroyed(Registry& registry) {
  std::erase_if(registry.captures, [](const auto& entry) {
    const auto& [key, capture] = entry;
    if (!capture.is_destroyed) return false;
    if (capture.holds_pool)
      allocator::releasePool(key.second, PoolOf(key.first));
    return true;
  });
}

void RunInPool(cudaStream_t stream, c10::DeviceIndex device, PoolId pool,
               Capture& capture, c10::function_ref<void()> work) {
#if INFINI_OPS_TORCH_SINCE(2, 3)
  allocator::beginAllocateToPool(
      device, pool, [stream](cudaStream_t other) { return other == stream; });
  const auto end =
      c10::make_scope_exit([&] { allocator::endAllocateToPool(device, pool); });
#else
  allocator::beginAllocateStreamToPool(device, stream, pool);
  const auto end = c10::make_scope_exit(
      [&] { allocator::endAllocateStreamToPool(device, stream); });
#endif
  // Each beginning takes a reference, and the graph keeps the first.
  if (std::exchange(capture.holds_pool, true))
    allocator::releasePool(device, pool);
  work();
}

}  // namespace

void RunWithGraphMemory(void* stream, c10::DeviceIndex device,
                        c10::function_ref<void()> work) {
  if (IsDefaultStream(stream)) return work();  // It cannot be captured.
  auto* const handle = static_cast<cudaStream_t>(stream);
  cudaStreamCaptureStatus status{};
  CaptureId id = 0;
  C10_CUDA_CHECK(cudaStreamGetCaptureInfo(handle, &status, &id));
  if (status != cudaStreamCaptureStatusActive) return work();

  Registry& registry = TheRegistry();
  const std::lock_guard lock(registry.mutex);
  ReleaseDestroyed(registry);
  auto entry = registry.captures.find({id, device});
  if (entry == registry.captures.end()) {
    const bool is_foreign = AllocatesFromGeneralPool();
    entry = registry.captures.try_emplace({id, device}).first;
    entry->second.is_foreign = is_foreign;
    WatchForDestruction(handle, entry->second);
  }
  if (!entry->second.is_foreign) return work();
  RunInPool(handle, device, PoolOf(id), entry->second, work);
}

}  // namespace infini::ops::aten
