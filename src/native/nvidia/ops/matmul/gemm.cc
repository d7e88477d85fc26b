#include "native/nvidia/ops/matmul/multiply.h"

namespace infini::ops::nvidia {

void Gemm(const Context& context, const GemmArgs& args) {
  Multiply(context, Lower(args));
}

}  // namespace infini::ops::nvidia
