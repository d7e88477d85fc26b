#include "native/cuda/ops/elementwise/copy_tensor.h"
#include "native/cuda/ops/elementwise/map.cuh"

namespace infini::ops::cuda {

void CopyTensor(const Context& context, const Tensor& source,
                const Tensor& out) {
  VisitBits(out.dtype(), [&](auto type) {
    Map<decltype(type), decltype(type)>(context, Identity(), out, source);
  });
}

}  // namespace infini::ops::cuda
