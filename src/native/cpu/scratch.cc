#include "native/cpu/scratch.h"

#include <memory>

#include "core/host_device.h"

namespace infini::ops::cpu {

void* ThreadScratchBytes(std::size_t size) {
  struct alignas(64) Line {
    char bytes[64];
  };
  thread_local std::unique_ptr<Line[]> lines;
  thread_local std::size_t capacity = 0;
  const std::size_t wanted = CeilDiv(size, sizeof(Line));
  if (wanted > capacity) {
    lines.reset(new Line[wanted]);
    capacity = wanted;
  }
  return lines.get();
}

}  // namespace infini::ops::cpu
