#ifndef INFINI_OPS_NATIVE_CUDA_SCRATCH_H_
#define INFINI_OPS_NATIVE_CUDA_SCRATCH_H_

#include <cstddef>

#include "core/context.h"

namespace infini::ops::cuda {

struct Loan {
  void* data = nullptr;
  // Called once the work that uses the memory is on the stream.
  void (*repay)(const Loan& loan, void* stream) = nullptr;
  void* record = nullptr;  // The lender's.
  bool holds_zeros = false;
};

// From the library's own memory. Each vendor defines it.
Loan Borrow(const Context& context, std::size_t size, bool holds_counters);

// Device memory for the work that one call puts on its stream. It comes from
// the caller's workspace while that lasts, then from the caller's allocator,
// and is otherwise borrowed.
class Scratch {
 public:
  explicit Scratch(const Context& context) : context_(context) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  template <typename T>
  T* Take(std::size_t count) {
    return static_cast<T*>(TakeBytes(count * sizeof(T)));
  }

  // Zeros, which the call's kernels must leave as zeros. They are always the
  // library's, since a graph that owns them need not clear them at each replay.
  unsigned* TakeCounters(std::size_t count);

  // The context, with what is left of the workspace, for a nested `Scratch`.
  Context Remainder() const {
    Context rest = context_;
    rest.workspace = static_cast<char*>(rest.workspace) + workspace_used_;
    rest.workspace_size -= workspace_used_;
    return rest;
  }

 private:
  static constexpr int kMostAllocations = 8;

  void* TakeBytes(std::size_t size);
  const Loan& Allocate(std::size_t size, bool holds_counters);

  const Context& context_;
  std::size_t workspace_used_ = 0;
  Loan allocations_[kMostAllocations];
  int allocation_count_ = 0;
};

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_SCRATCH_H_
