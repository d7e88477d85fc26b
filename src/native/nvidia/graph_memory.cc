#include <algorithm>
#include <list>
#include <map>
#include <mutex>
#include <utility>

#include "native/cuda/devices.h"
#include "native/cuda/vendor.h"
#include "native/nvidia/graph_memory.h"

namespace infini::ops::nvidia {

namespace {

// A capture's id, and one of its streams, along which calls are ordered.
using Owner = std::pair<uint64_t, void*>;

struct Registry {
  std::mutex mutex;
  std::map<Owner, std::list<GraphBuffer>> owned;
  std::list<GraphBuffer> spare;  // Of graphs that have gone.
};

// Never destroyed: graphs may be, after statics are.
Registry& TheRegistry() {
  static auto* const kRegistry = new Registry;
  return *kRegistry;
}

// On a thread of the driver's, where CUDA calls are forbidden.
void Reclaim(void* key) {
  Registry& registry = TheRegistry();
  const std::lock_guard lock(registry.mutex);
  auto node = registry.owned.extract(Owner(*static_cast<const Owner*>(key)));
  registry.spare.splice(registry.spare.end(), node.mapped());
}

void ReclaimAfter(cudaGraph_t graph, const Owner& key) {
  cudaUserObject_t object = nullptr;
  cuda::CheckStatus(
      cudaUserObjectCreate(&object, const_cast<Owner*>(&key), Reclaim, 1,
                           cudaUserObjectNoDestructorSync),
      "tying memory to a graph");
  cuda::CheckStatus(
      cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove),
      "tying memory to a graph");
}

// In powers of two, so that growing requests waste at most what they use.
GraphBuffer Allocate(int device, std::size_t size, bool holds_counters) {
  GraphBuffer buffer{nullptr, 1 << 12, device, holds_counters, false};
  while (buffer.size < size) buffer.size *= 2;
  cuda::CheckStatus(cudaMalloc(&buffer.data, buffer.size),
                    "allocating memory for a graph");
  if (holds_counters) {
    cudaStream_t aside = nullptr;
    cuda::CheckStatus(cudaStreamCreateWithFlags(&aside, cudaStreamNonBlocking),
                      "making a stream");
    cudaMemsetAsync(buffer.data, 0, buffer.size, aside);
    cuda::CheckStatus(cudaStreamSynchronize(aside),
                      "clearing memory for a graph");
    cudaStreamDestroy(aside);
  }
  return buffer;
}

}  // namespace

GraphBuffer* BorrowFromGraph(const Context& context, std::size_t size,
                             bool holds_counters) {
  cudaStreamCaptureStatus status{};
  unsigned long long capture = 0;  // NOLINT(google-runtime-int)
  cudaGraph_t graph = nullptr;
  cuda::CheckStatus(
      cudaStreamGetCaptureInfo(static_cast<cudaStream_t>(context.stream),
                               &status, &capture, &graph),
      "querying the stream");
  if (status != cudaStreamCaptureStatusActive) return nullptr;

  const auto fits = [&](const GraphBuffer& buffer) {
    return !buffer.is_lent && buffer.size >= size &&
           buffer.holds_counters == holds_counters &&
           buffer.device == context.device.index();
  };
  Registry& registry = TheRegistry();
  std::unique_lock lock(registry.mutex);
  const auto [entry, is_new] =
      registry.owned.try_emplace({capture, context.stream});
  std::list<GraphBuffer>& buffers = entry->second;
  if (const auto spare =
          std::find_if(registry.spare.begin(), registry.spare.end(), fits);
      spare != registry.spare.end() &&
      std::none_of(buffers.begin(), buffers.end(), fits)) {
    buffers.splice(buffers.end(), registry.spare, spare);
  }
  lock.unlock();  // `buffers` is this stream's alone until the graph goes.

  const cuda::RelaxedCapture relaxed;
  if (is_new) ReclaimAfter(graph, entry->first);
  const auto found = std::find_if(buffers.begin(), buffers.end(), fits);
  GraphBuffer& buffer =
      found != buffers.end()
          ? *found
          : buffers.emplace_back(
                Allocate(context.device.index(), size, holds_counters));
  buffer.is_lent = true;
  return &buffer;
}

}  // namespace infini::ops::nvidia
