#include "native/nvidia/ops/matmul/multiply.h"

namespace infini::ops::nvidia {

void Linear(const Context& context, const LinearArgs& args) {
  Multiply(context, Lower(args));
}

}  // namespace infini::ops::nvidia
