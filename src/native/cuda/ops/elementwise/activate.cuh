#ifndef INFINI_OPS_NATIVE_CUDA_OPS_ELEMENTWISE_ACTIVATE_CUH_
#define INFINI_OPS_NATIVE_CUDA_OPS_ELEMENTWISE_ACTIVATE_CUH_

#include "native/cuda/ops/elementwise/map.cuh"
#include "ops/elementwise/activations.h"

namespace infini::ops::cuda {

template <typename Kind, typename... Tensors>
void Activate(const Context& context, Kind kind, const Tensor& out,
              const Tensors&... inputs) {
  VisitType(FloatAndDoubleTypes{}, out.dtype(), [&](auto type) {
    using T = decltype(type);
    Map<T, Repeated<T, Tensors>...>(context, kind, out, inputs...);
  });
}

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_ELEMENTWISE_ACTIVATE_CUH_
