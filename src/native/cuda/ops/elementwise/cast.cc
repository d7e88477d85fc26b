#include "infini/ops/operators/cast.h"
#include "native/cuda/ops/elementwise/cast_tensor.h"

namespace infini::ops::cuda {

void Cast(const Context& context, const CastArgs& args) {
  CastTensor(context, args.input, args.out);
}

}  // namespace infini::ops::cuda
