#include "native/cpu/scratch.h"

#include "core/host_buffer.h"

namespace infini::ops::cpu {

void* ThreadScratchBytes(std::size_t size) {
  thread_local HostBuffer buffer;
  return buffer.Reserve(size);
}

}  // namespace infini::ops::cpu
