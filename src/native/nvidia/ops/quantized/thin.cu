// int8 products on the thin skeleton.

#include "native/nvidia/ops/quantized/epilogue.cuh"
#include "native/nvidia/ops/quantized/kernels.h"
#include "native/nvidia/product/thin/kernel.cuh"
#include "native/nvidia/product/thin/plain.cuh"

namespace infini::ops::nvidia {

void MultiplyScaledThin(const Context& context, const CutlassScaledMmArgs& args,
                        ScaledKernel kernel) {
  const Tensor weight = args.b.T();
  const thin::Task task(context, {args.a, weight}, thin::Plain<int8_t>(weight),
                        ScalingEpilogue(args));
  if (kernel == ScaledKernel::kThin16) {
    using S = thin::Shape<2, 2, 4, 2>;
    thin::Launch<S, false>(
        context, task, RowScheduler{CeilDiv(task.outputs, S::kRows), S::kRows},
        args.out);
  } else {
    using S = thin::Shape<4, 4, 2, 1>;
    thin::Launch<S, false>(
        context, task,
        DenseScheduler(task.tokens, task.outputs, S::kTokens, S::kRows),
        args.out);
  }
}

}  // namespace infini::ops::nvidia
