#include "native/cuda/ops/matmul/multiply.h"

namespace infini::ops::cuda {

void Matmul(const Context& context, const MatmulArgs& args) {
  Multiply(context, Lower(args));
}

}  // namespace infini::ops::cuda
