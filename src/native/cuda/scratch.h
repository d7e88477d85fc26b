#ifndef INFINI_OPS_NATIVE_CUDA_SCRATCH_H_
#define INFINI_OPS_NATIVE_CUDA_SCRATCH_H_

#include <cstddef>

#include "core/context.h"

namespace infini::ops::cuda {

struct Loan {
  void* data = nullptr;
  // For memory that a captured graph keeps, where counters are already zeros.
  // Null for memory that the stream must free.
  bool* is_lent = nullptr;
};

// Each vendor defines it.
Loan Borrow(const Context& context, std::size_t size, bool holds_counters);

// Device memory for the work that one call puts on its stream. It comes from
// the caller's workspace while that lasts, and is then borrowed.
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

  // Zeros, which the call's kernels must leave as zeros.
  unsigned* TakeCounters(std::size_t count);

  // The context, with what is left of the workspace, for a nested `Scratch`.
  Context Remainder() const {
    return {context_.device, context_.stream,
            static_cast<char*>(context_.workspace) + workspace_used_,
            context_.workspace_size - workspace_used_};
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
