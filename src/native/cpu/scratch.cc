#include "native/cpu/scratch.h"

#include <memory>

#include "core/host_device.h"

namespace infini::ops::cpu {

void* ThreadScratchBytes(std::size_t size, ScratchUse use) {
  struct alignas(64) Line {
    char bytes[64];
  };
  struct Buffer {
    std::unique_ptr<Line[]> lines;
    std::size_t capacity = 0;
  };
  thread_local Buffer buffers[2];
  auto& [lines, capacity] = buffers[static_cast<int>(use)];
  const std::size_t wanted = CeilDiv(size, sizeof(Line));
  if (wanted > capacity) {
    lines.reset(new Line[wanted]);
    capacity = wanted;
  }
  return lines.get();
}

}  // namespace infini::ops::cpu
