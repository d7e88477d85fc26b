#ifndef INFINI_OPS_NATIVE_CPU_SCRATCH_H_
#define INFINI_OPS_NATIVE_CPU_SCRATCH_H_

#include <cstddef>

namespace infini::ops::cpu {

// This thread's scratch memory, aligned to a cache line. It is valid until the
// thread asks again, and is kept for later calls.
void* ThreadScratchBytes(std::size_t size);

template <typename T>
T* ThreadScratch(std::size_t count = 1) {
  return static_cast<T*>(ThreadScratchBytes(count * sizeof(T)));
}

}  // namespace infini::ops::cpu

#endif  // INFINI_OPS_NATIVE_CPU_SCRATCH_H_
