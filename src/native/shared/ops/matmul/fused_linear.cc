#include "native/shared/ops/matmul/fused_linear.h"

#include "native/shared/temporaries.h"
#include "steps.h"

namespace infini::ops::shared {

void FusedLinearInSteps(const Context& context, const FusedLinearArgs& args,
                        const ProductStep& multiply) {
  Temporaries temporaries(context);
  const auto take_if = [&](bool is_needed, const Tensor::Shape& shape,
                           const Tensor& otherwise) {
    return is_needed ? temporaries.Take(shape, args.out.dtype()) : otherwise;
  };
  const bool norms = args.norm_weight && args.input.numel() > 0;
  Tensor::Shape product_shape = args.out.shape();
  product_shape.back() = args.weight.size(0);
  const Tensor input = take_if(norms, args.input.shape(), args.input);
  const Tensor result =
      take_if(args.residual.has_value(), args.out.shape(), args.out);
  const Tensor product = take_if(args.gated, product_shape, result);

  const Context steps = temporaries.context();
  if (norms)
    Run(steps, RmsNormArgs{args.input, *args.norm_weight, args.eps,
                           args.norm_offset, input});
  multiply(steps, {input, args.weight, args.bias, product});
  if (args.gated) Run(steps, SiluAndMulArgs{product, result});
  if (args.residual) Run(steps, AddArgs{*args.residual, result, 1, args.out});
}

void FusedLinear(const Context& context, const FusedLinearArgs& args) {
  FusedLinearInSteps(context, args,
                     [](const Context& steps, const LinearArgs& product) {
                       Run(steps, product);
                     });
}

}  // namespace infini::ops::shared
