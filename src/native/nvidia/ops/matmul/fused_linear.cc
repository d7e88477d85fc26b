#include "native/cuda/ops/matmul/fused_linear.h"

#include "native/nvidia/ops/matmul/thin.h"

namespace infini::ops::nvidia {

namespace {

// As a matrix, if dropping dimensions of size 1 makes it one.
Tensor Squeezed(Tensor tensor) {
  if (tensor.ndim() == 1) return Unsqueeze(tensor, 0);
  for (auto dim = static_cast<int64_t>(tensor.ndim()) - 2;
       dim >= 0 && tensor.ndim() > 2; --dim) {
    if (tensor.size(dim) == 1) tensor = Select(tensor, dim, 0);
  }
  return tensor;
}

bool TryInOneKernel(const Context& context, const FusedLinearArgs& args) {
  const Tensor residual = Squeezed(args.residual.value_or(args.out));
  const Fusions fusions{args.norm_weight ? &*args.norm_weight : nullptr,
                        args.eps, args.residual ? &residual : nullptr,
                        args.gated};
  return TryMultiplyThin(context, Squeezed(args.input), args.weight.T(),
                         args.bias, Squeezed(args.out), fusions);
}

}  // namespace

void FusedLinear(const Context& context, const FusedLinearArgs& args) {
  if (!TryInOneKernel(context, args)) cuda::FusedLinear(context, args);
}

}  // namespace infini::ops::nvidia
