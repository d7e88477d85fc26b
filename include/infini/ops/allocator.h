#ifndef INFINI_OPS_ALLOCATOR_H_
#define INFINI_OPS_ALLOCATOR_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "infini/ops/device.h"

namespace infini::ops {

struct ScratchRequest {
  std::size_t size;  // In bytes.
  Device device;
  void* stream;
  // The id of the graph capture that the stream is in. Every replay of that
  // graph uses the memory again.
  std::optional<std::uint64_t> capture;
};

// Lends a GPU call its scratch memory, so that an engine's own pool accounts
// for it. It is used on the calling thread, and only during the call.
class Allocator {
 public:
  virtual ~Allocator() = default;

  // Aligned to 256 bytes. Null leaves the request to the library.
  virtual void* Allocate(const ScratchRequest& request) = 0;

  // The work that uses `data` is on `stream`, but may not have run yet.
  virtual void Free(void* data, void* stream) noexcept = 0;
};

}  // namespace infini::ops

#endif  // INFINI_OPS_ALLOCATOR_H_
