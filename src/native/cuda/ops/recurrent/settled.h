#ifndef INFINI_OPS_NATIVE_CUDA_OPS_RECURRENT_SETTLED_H_
#define INFINI_OPS_NATIVE_CUDA_OPS_RECURRENT_SETTLED_H_

#include "native/cuda/last_kernel.h"

namespace infini::ops::cuda {

// Whether a kernel may look up its `Requests` while the one before it runs,
// under programmatic dependent launch.
template <typename Args>
bool HasSettledRequests(const Context& context, const Args& args) {
  return AreSettled(context, args.cu_seqlens, args.initial_state_indices,
                    args.final_state_indices, args.has_initial_state);
}

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_RECURRENT_SETTLED_H_
