#include "native/cuda/ops/matmul/fused_linear.h"

#include "native/cuda/ops/matmul/long_sums.h"
#include "native/shared/ops/matmul/fused_linear.h"
#include "steps.h"

namespace infini::ops::cuda {

namespace {

// In float32, no rounding between the steps hides the error of a long sum.
void AccurateLinear(const Context& context, const LinearArgs& args) {
  if (args.out.dtype() != DataType::kFloat32) return shared::Run(context, args);
  MultiplyInParts(context, Lower(args));
}

}  // namespace

void FusedLinear(const Context& context, const FusedLinearArgs& args) {
  shared::FusedLinearInSteps(context, args, AccurateLinear);
}

}  // namespace infini::ops::cuda
