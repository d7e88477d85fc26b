#include "native/cuda/kept_buffers.h"

#include <list>
#include <mutex>
#include <optional>

#include "native/cuda/devices.h"
#include "native/cuda/vendor.h"

namespace infini::ops::cuda {

namespace {

struct Buffer {
  // A graph may be replayed at any time.
  bool IsIdle() const {
    if (is_lent || capture) return false;
    if (cudaEventQuery(last_use) == cudaSuccess) return true;
    cudaGetLastError();  // Some runtimes count "not ready" as an error.
    return false;
  }

  void* data;
  std::size_t size;
  int device;
  cudaEvent_t last_use;
  void* stream;  // That borrowed it last.
  std::optional<uint64_t> capture;
  bool is_lent;
};

struct Shelf {
  std::mutex mutex;
  std::list<Buffer> buffers;
};

// Never destroyed: the runtime may have gone by then.
Shelf& TheShelf() {
  static auto* const kShelf = new Shelf;
  return *kShelf;
}

// The smallest that needs no wait for another stream, or null.
Buffer* FindFree(Shelf& shelf, const Context& context, std::size_t size,
                 std::optional<uint64_t> capture) {
  Buffer* best = nullptr;
  for (Buffer& each : shelf.buffers) {
    if (each.is_lent || each.device != context.device.index() ||
        each.size < size || each.capture != capture ||
        (best != nullptr && best->size <= each.size))
      continue;
    if (each.stream == context.stream || each.IsIdle()) best = &each;
  }
  return best;
}

void FreeIdle(Shelf& shelf, int device) {
  shelf.buffers.remove_if([&](const Buffer& each) {
    if (each.device != device || !each.IsIdle()) return false;
    cudaEventDestroy(each.last_use);
    cudaFree(each.data);
    return true;
  });
}

// In powers of two, so that growing requests waste at most what they use.
Buffer* Allocate(Shelf& shelf, int device, std::size_t size,
                 std::optional<uint64_t> capture) {
  Buffer buffer{nullptr, 1 << 12, device, {}, nullptr, capture, false};
  while (buffer.size < size) buffer.size *= 2;
  if (cudaMalloc(&buffer.data, buffer.size) != cudaSuccess) {
    cudaGetLastError();
    if (!capture) FreeIdle(shelf, device);
    buffer.size = size;
    CheckStatus(cudaMalloc(&buffer.data, size), "allocating scratch memory");
  }
  const cudaError_t status =
      cudaEventCreateWithFlags(&buffer.last_use, cudaEventDisableTiming);
  if (status != cudaSuccess) cudaFree(buffer.data);
  CheckStatus(status, "making an event");
  return &shelf.buffers.emplace_back(buffer);
}

void Repay(const Loan& loan, void* stream) {
  auto& buffer = *static_cast<Buffer*>(loan.record);
  if (!buffer.capture)
    cudaEventRecord(buffer.last_use, static_cast<cudaStream_t>(stream));
  const std::lock_guard lock(TheShelf().mutex);
  buffer.is_lent = false;
}

}  // namespace

Loan BorrowKeptBuffer(const Context& context, std::size_t size) {
  auto* const stream = static_cast<cudaStream_t>(context.stream);
  const std::optional<uint64_t> capture = CaptureOf(context);
  const RelaxedCapture relaxed;
  Shelf& shelf = TheShelf();
  const std::lock_guard lock(shelf.mutex);
  Buffer* buffer = FindFree(shelf, context, size, capture);
  if (buffer == nullptr) {
    buffer = Allocate(shelf, context.device.index(), size, capture);
  } else if (!capture) {
    // One handle may name several streams: each thread's, or one that is gone.
    CheckStatus(cudaStreamWaitEvent(stream, buffer->last_use, 0),
                "waiting for scratch memory");
  }
  buffer->stream = context.stream;
  buffer->is_lent = true;
  return {buffer->data, Repay, buffer};
}

}  // namespace infini::ops::cuda
