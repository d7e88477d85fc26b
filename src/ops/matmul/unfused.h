// `fused_linear` as its steps, for where fusing them gains nothing.

#ifndef INFINI_OPS_OPS_MATMUL_UNFUSED_H_
#define INFINI_OPS_OPS_MATMUL_UNFUSED_H_

#include "core/context.h"
#include "infini/ops/operators/add.h"
#include "infini/ops/operators/fused_linear.h"
#include "infini/ops/operators/linear.h"
#include "infini/ops/operators/rms_norm.h"
#include "infini/ops/operators/silu_and_mul.h"

namespace infini::ops {

struct LinearSteps {
  // For the normed input, the product, and the gated product.
  static size_t ScratchBytes(const FusedLinearArgs& args) {
    return Padded(args.input) + (args.gated ? 2 : 1) * Padded(args.out) +
           Padded(args.out);
  }

  // `context` is for the steps, and `scratch` for what passes between them.
  void Run(const Context& context, const FusedLinearArgs& args,
           char* scratch) const {
    const auto take = [&](const Tensor::Shape& shape) {
      const Tensor tensor(scratch, shape, args.out.dtype(), args.out.device());
      scratch += Padded(tensor);
      return tensor;
    };
    Tensor input = args.input;
    if (args.norm_weight && input.numel() > 0) {
      input = take(input.shape());
      norm(context, {args.input, *args.norm_weight, args.eps, input});
    }
    Tensor::Shape shape = args.out.shape();
    shape.back() = args.weight.size(0);
    const Tensor result = args.residual ? take(args.out.shape()) : args.out;
    const Tensor product = args.gated ? take(shape) : result;
    linear(context, {input, args.weight, args.bias, product});
    if (args.gated) gate(context, {product, result});
    if (args.residual) add(context, {*args.residual, result, 1, args.out});
  }

  void (*norm)(const Context&, const RmsNormArgs&);
  void (*linear)(const Context&, const LinearArgs&);
  void (*gate)(const Context&, const SiluAndMulArgs&);
  void (*add)(const Context&, const AddArgs&);

 private:
  static size_t Padded(const Tensor& tensor) {
    return (tensor.numel() * tensor.element_size() + 255) / 256 * 256;
  }
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_MATMUL_UNFUSED_H_
