// Scratch memory for calls that are being captured. It belongs to the graph, so
// a replay allocates nothing, and the graph has no memory nodes, which would
// keep it from being cloned and its kernels from overlapping.

#ifndef INFINI_OPS_NATIVE_NVIDIA_GRAPH_MEMORY_H_
#define INFINI_OPS_NATIVE_NVIDIA_GRAPH_MEMORY_H_

#include <cstddef>

#include "core/context.h"

namespace infini::ops::nvidia {

struct GraphBuffer {
  void* data;
  std::size_t size;
  int device;
  bool holds_counters;  // Those are zeros between kernels.
  bool is_lent;
};

// Null unless the context's stream is being captured. Later calls on that
// stream reuse the buffer once it is no longer lent.
GraphBuffer* BorrowFromGraph(const Context& context, std::size_t size,
                             bool holds_counters);

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_GRAPH_MEMORY_H_
