#include "native/cuda/ops/matmul/fused_linear.h"

#include "native/nvidia/ops/matmul/kernels.h"
#include "native/shared/temporaries.h"
#include "steps.h"

namespace infini::ops::nvidia {

namespace {

// As a matrix, if its strides let its leading dimensions be one.
Tensor Stacked(const Tensor& tensor) {
  if (tensor.ndim() == 1) return Unsqueeze(tensor, 0);
  size_t rows = 1;
  int64_t stride = Extent(tensor, -1);
  for (auto dim = static_cast<int64_t>(tensor.ndim()) - 2; dim >= 0; --dim) {
    if (tensor.size(dim) == 1) continue;
    if (rows == 1) stride = tensor.stride(dim);
    if (tensor.stride(dim) != static_cast<int64_t>(rows) * stride)
      return tensor;
    rows *= tensor.size(dim);
  }
  return {tensor.data(), Tensor::Shape{rows, tensor.size(-1)}, tensor.dtype(),
          tensor.device(), Tensor::Strides{stride, tensor.stride(-1)}};
}

const Tensor* OrNull(const std::optional<Tensor>& tensor) {
  return tensor ? &*tensor : nullptr;
}

bool TryInOneKernel(const Context& context, const FusedLinearArgs& args) {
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

}  // namespace

void FusedLinear(const Context& context, const FusedLinearArgs& args) {
  if (TryInOneKernel(context, args)) return;
  if (!args.norm_weight || args.input.numel() == 0)
    return cuda::FusedLinear(context, args);
  // The steps after the norm may still be one kernel.
  shared::Temporaries temporaries(context);
  const Tensor normed =
      temporaries.Take(args.input.shape(), args.input.dtype());
  const Context steps = temporaries.context();
  shared::Run(steps,
              RmsNormArgs{args.input, *args.norm_weight, args.eps, normed});
  nvidia::FusedLinear(steps, {normed, args.weight, args.bias, std::nullopt,
                              args.residual, args.eps, args.gated, args.out});
}

}  // namespace infini::ops::nvidia
