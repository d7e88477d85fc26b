#include "native/cuda/scratch.h"
#include <memory>
#include "native/cuda/vendor.h"

namespace infini::ops::cuda {

namespace {

constexpr std::size_t kAlignment = 256;  // What cuBLASLt asks for.

}  // namespace

Scratch::~Scratch() {
  for (int i = 0; i < allocation_count_; ++i) {
    if (allocations_[i].is_lent != nullptr) {
      *allocations_[i].is_lent = false;
    } else {
      cudaFreeAsync(allocations_[i].data,
                    static_cast<cudaStream_t>(context_.stream));
    }
  }
}

unsigned* Scratch::TakeCounters(std::size_t count) {
  const std::size_t size = count * sizeof(unsigned);
  const Loan& allocation = Allocate(size, true);
  if (allocation.is_lent == nullptr) {
    CheckStatus(cudaMemsetAsync(allocation.data, 0, size,
                                static_cast<cudaStream_t>(context_.stream)),
                "clearing scratch memory");
  }
  return static_cast<unsigned*>(allocation.data);
}

void* Scratch::TakeBytes(std::size_t size) {
  if (size == 0) return nullptr;
  void* data = static_cast<char*>(context_.workspace) + workspace_used_;
  std::size_t room = context_.workspace_size - workspace_used_;
  if (std::align(kAlignment, size, data, room) != nullptr) {
    workspace_used_ = context_.workspace_size - room + size;
    return data;
  }
  return Allocate(size, false).data;
}

const Loan& Scratch::Allocate(std::size_t size, bool holds_counters) {
  if (allocation_count_ == kMostAllocations)
    FailBackend("a kernel asked for scratch memory too many times");
  allocations_[allocation_count_] = Borrow(context_, size, holds_counters);
  return allocations_[allocation_count_++];
}

}  // namespace infini::ops::cuda
