// Which memory a kernel may read before `AwaitEarlierKernels`. It starts only
// once the kernel before it has passed that point, when all earlier work is
// complete. So if that kernel is ours, everything but its outputs is settled.
// Only a capture can show that nothing came between the two.

#ifndef INFINI_OPS_NATIVE_CUDA_LAST_KERNEL_H_
#define INFINI_OPS_NATIVE_CUDA_LAST_KERNEL_H_

#include <initializer_list>

#include "core/context.h"
#include "infini/ops/tensor.h"

namespace infini::ops::cuda {

// Call it right after a `Launch`, with the one or two tensors that the kernel
// writes.
void NoteWrites(const Context& context,
                std::initializer_list<const Tensor*> written);

// Whether the next kernel may read `tensor` before it waits.
bool IsSettled(const Context& context, const Tensor& tensor);

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_LAST_KERNEL_H_
