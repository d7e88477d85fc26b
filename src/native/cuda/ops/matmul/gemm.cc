#include "native/cuda/ops/matmul/multiply.h"

namespace infini::ops::cuda {

void Gemm(const Context& context, const GemmArgs& args) {
  Multiply(context, Lower(args));
}

}  // namespace infini::ops::cuda
