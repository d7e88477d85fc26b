#include "native/nvidia/ops/matmul/multiply.h"

namespace infini::ops::nvidia {

void Matmul(const Context& context, const MatmulArgs& args) {
  Multiply(context, Lower(args));
}

}  // namespace infini::ops::nvidia
