#include "native/cuda/ops/matmul/multiply.h"

namespace infini::ops::cuda {

void Linear(const Context& context, const LinearArgs& args) {
  Multiply(context, Lower(args));
}

}  // namespace infini::ops::cuda
