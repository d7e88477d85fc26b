#include "infini/ops/operators/copy.h"
#include "native/cuda/ops/elementwise/copy_tensor.h"

namespace infini::ops::cuda {

void Copy(const Context& context, const CopyArgs& args) {
  CopyTensor(context, args.src, args.out);
}

}  // namespace infini::ops::cuda
