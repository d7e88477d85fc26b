#include "native/cuda/ops/matmul/fused_linear.h"

#include "infini/ops/operators/linear.h"
#include "native/cuda/ops/matmul/multiply.h"
#include "native/nvidia/ops/matmul/kernels.h"
#include "native/shared/temporaries.h"
#include "steps.h"

namespace infini::ops::nvidia {

namespace {

bool TryInOneKernel(const Context& context, const FusedLinearArgs& args) {
  if (args.norm_weight && args.norm_offset != 0) return false;
  const Tensor input = Stacked(args.input);
  const Tensor residual = Stacked(args.residual.value_or(args.out));
  const Tensor out = Stacked(args.out);
  return input.ndim() == 2 && residual.ndim() == 2 &&
         TryMultiply(context, {{input, args.weight, args.gated,
                                OrNull(args.norm_weight), args.eps},
                               OrNull(args.bias),
                               args.residual ? &residual : nullptr,
                               out});
}

// Then it is cuBLASLt's C. float32 is left to the shorter sums.
bool OnlyAddsResidual(const FusedLinearArgs& args) {
  return args.residual && !args.bias && !args.norm_weight && !args.gated &&
         args.out.dtype() != DataType::kFloat32;
}

}  // namespace

void FusedLinear(const Context& context, const FusedLinearArgs& args) {
  if (TryInOneKernel(context, args)) return;
  if (OnlyAddsResidual(args)) {
    return cuda::Multiply(context, Lower(LinearArgs{args.input, args.weight,
                                                    args.residual, args.out}));
  }
  if (!args.norm_weight || args.input.numel() == 0)
    return cuda::FusedLinear(context, args);
  // The steps after the norm may still be one kernel.
  shared::Temporaries temporaries(context);
  const Tensor normed =
      temporaries.Take(args.input.shape(), args.input.dtype());
  const Context steps = temporaries.context();
  shared::Run(steps, RmsNormArgs{args.input, *args.norm_weight, args.eps,
                                 args.norm_offset, normed});
  nvidia::FusedLinear(
      steps, {normed, args.weight, args.bias, std::nullopt, args.residual,
              args.eps, args.gated, 0, args.out});
}

}  // namespace infini::ops::nvidia
