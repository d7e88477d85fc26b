#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_SM90_PACKED_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_SM90_PACKED_CUH_

#include "native/nvidia/ops/moe/sm90/multiply.cuh"
#include "native/nvidia/product/sm90/packed.cuh"

namespace infini::ops::nvidia::sm90 {

template <typename T>
void MultiplyPackedExperts(const Context& context, const ExpertCall& call) {
  MultiplyExpertsAs<Packed<T>>(context, call, TilesOf(call.problem.weights));
}

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_SM90_PACKED_CUH_
