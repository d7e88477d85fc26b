// Which memory a kernel may read before `AwaitEarlierKernels`. It starts only
// once the kernel before it has passed that point, when all earlier work is
// complete. So if that kernel is ours, everything but its outputs is settled.
// Only a capture can show that nothing came between the two.
//
// A kernel that *relays* lets the next one start before it has itself waited,
// so several may be loading their weights at once. What was unsettled for it
// then stays so for the next.

#ifndef INFINI_OPS_NATIVE_CUDA_LAST_KERNEL_H_
#define INFINI_OPS_NATIVE_CUDA_LAST_KERNEL_H_

#include <array>
#include <optional>

#include "core/context.h"
#include "infini/ops/tensor.h"

namespace infini::ops::cuda {

// Every tensor that a kernel writes, with null for an absent one but the first.
// After a kernel that names none, nothing counts as settled.
using WriteSet = std::array<const Tensor*, 4>;

// What a kernel takes of the multiprocessors.
struct Footprint {
  int64_t blocks = 0;
  size_t shared_bytes = 0;
};

// For `Launch`, right after the kernel is on the stream.
void NoteLaunch(const Context& context, Footprint footprint, WriteSet writes,
                bool relays);

// Whether the next kernel can relay, and still leave the one after it anything
// settled.
bool MayRelay(const Context& context);

// Of the kernel that the next one may start beside. Zeros if that is unknown.
Footprint LastFootprint(const Context& context);

// Whether the next kernel may read `tensor` before it waits.
bool IsSettled(const Context& context, const Tensor& tensor);

inline bool IsSettled(const Context& context,
                      const std::optional<Tensor>& tensor) {
  return !tensor || IsSettled(context, *tensor);
}

template <typename... Tensors>
bool AreSettled(const Context& context, const Tensors&... tensors) {
  return (IsSettled(context, tensors) && ...);
}

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_LAST_KERNEL_H_
