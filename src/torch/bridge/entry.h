// The way into PyTorch. This header needs none of torch's.

#ifndef INFINI_OPS_TORCH_BRIDGE_ENTRY_H_
#define INFINI_OPS_TORCH_BRIDGE_ENTRY_H_

#include "core/dispatch.h"

namespace infini::ops::aten {

// Runs a kernel with the context's stream as torch's current one, and turns
// torch's errors into ours.
void RunInTorch(ErasedKernel kernel, const Context& context, const void* args);

template <ErasedKernel kKernel>
void InTorch(const Context& context, const void* args) {
  RunInTorch(kKernel, context, args);
}

}  // namespace infini::ops::aten

#endif  // INFINI_OPS_TORCH_BRIDGE_ENTRY_H_
