#include "native/cuda/scratch.h"

#include <memory>

#include "infini/ops/allocator.h"
#include "native/cuda/devices.h"
#include "native/cuda/vendor.h"

namespace infini::ops::cuda {

namespace {

constexpr std::size_t kAlignment = 256;  // What cuBLASLt asks for.

void ReturnToCaller(const Loan& loan, void* stream) {
  static_cast<Allocator*>(loan.record)->Free(loan.data, stream);
}

// Its `data` is null if the caller has no allocator, or that declines.
Loan BorrowFromCaller(const Context& context, std::size_t size) {
  if (context.allocator == nullptr) return {};
  const ScratchRequest request{size, context.device, context.stream,
                               CaptureOf(context)};
  std::optional<RelaxedCapture> relaxed;  // It may have to call `cudaMalloc`.
  if (request.capture) relaxed.emplace();
  const Loan loan{context.allocator->Allocate(request), ReturnToCaller,
                  context.allocator};
  if (reinterpret_cast<uintptr_t>(loan.data) % kAlignment != 0) {
    ReturnToCaller(loan, context.stream);
    FailValue("the handle's allocator must align memory to ", kAlignment,
              " bytes");
  }
  return loan;
}

}  // namespace

Scratch::~Scratch() {
  for (int i = 0; i < allocation_count_; ++i)
    allocations_[i].repay(allocations_[i], context_.stream);
}

unsigned* Scratch::TakeCounters(std::size_t count) {
  const std::size_t size = count * sizeof(unsigned);
  const Loan& allocation = Allocate(size, true);
  if (!allocation.holds_zeros) {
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
  Loan loan = holds_counters ? Loan() : BorrowFromCaller(context_, size);
  if (loan.data == nullptr) loan = Borrow(context_, size, holds_counters);
  return allocations_[allocation_count_++] = loan;
}

}  // namespace infini::ops::cuda
