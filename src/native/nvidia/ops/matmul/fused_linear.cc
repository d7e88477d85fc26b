#include "native/cuda/scratch.h"
#include "native/nvidia/ops/matmul/thin.h"
#include "ops/matmul/unfused.h"

namespace infini::ops {
namespace cuda {

void Add(const Context& context, const AddArgs& args);
void RmsNorm(const Context& context, const RmsNormArgs& args);
void SiluAndMul(const Context& context, const SiluAndMulArgs& args);

}  // namespace cuda

namespace nvidia {

void Linear(const Context& context, const LinearArgs& args);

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
  if (TryInOneKernel(context, args)) return;
  cuda::Scratch scratch(context);
  char* const bytes = scratch.Take<char>(LinearSteps::ScratchBytes(args));
  LinearSteps{cuda::RmsNorm, Linear, cuda::SiluAndMul, cuda::Add}.Run(
      scratch.Remainder(), args, bytes);
}

}  // namespace nvidia
}  // namespace infini::ops
