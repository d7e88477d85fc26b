#ifndef INFINI_OPS_CORE_CONTEXT_H_
#define INFINI_OPS_CORE_CONTEXT_H_

#include <cstddef>

#include "infini/ops/device.h"

namespace infini::ops {

class Allocator;
struct CallOptions;

// Where a kernel runs.
struct Context {
  Device device;
  void* stream = nullptr;
  void* workspace = nullptr;
  std::size_t workspace_size = 0;
  Allocator* allocator = nullptr;
  // As the caller gave them, for users' implementations.
  const CallOptions* options = nullptr;
};

}  // namespace infini::ops

#endif  // INFINI_OPS_CORE_CONTEXT_H_
