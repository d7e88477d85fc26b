// `quantized_linear` as the steps of `fused_linear`. If the weight's channels
// are reordered or padded, an item for each of the input's elements first moves
// it to the place of its codes.

#include "core/loop_nest.h"
#include "native/shared/for_each.cuh"
#include "native/shared/ops/matmul/fused_linear.h"
#include "native/shared/ops/quantization/in_steps.h"
#include "native/shared/strided.h"
#include "native/shared/temporaries.h"

namespace infini::ops::shared {

namespace {

template <typename Bits>
struct Clear {
  INFINI_OPS_HOST_DEVICE void operator()(int64_t item) const { data[item] = 0; }

  Bits* data;
};

template <typename Bits>
struct MoveChannel {
  INFINI_OPS_HOST_DEVICE void operator()(int64_t row) const {
    const int64_t channel = TakeLast(row, weight.inputs);
    const int64_t place = weight.PlaceOf(channel);
    if (InRange(place, weight.depth()))
      to[row * weight.depth() + place] =
          from[rows.At(row)[0] + channel * stride];
  }

  const Bits* from;
  LoopNest<1> rows;
  int64_t stride;
  Bits* to;
  PackedWeight weight;
};

}  // namespace

Tensor Arranged(const Context& context, const Tensor& input,
                const PackedWeight& weight, Temporaries& temporaries) {
  Tensor::Shape shape = input.shape();
  shape.back() = weight.depth();
  const Tensor arranged = temporaries.Take(shape, input.dtype());
  const auto arrange = [&](auto bits) {
    using Bits = decltype(bits);
    if (weight.depth() > weight.inputs)
      ForEachItem(context, Numel(arranged), Clear<Bits>{arranged.data<Bits>()});
    ForEachItem(
        context, Numel(input),
        MoveChannel<Bits>{input.data<Bits>(), RowsOf(input), input.stride(-1),
                          arranged.data<Bits>(), weight});
  };
  input.element_size() == 2 ? arrange(uint16_t{}) : arrange(uint32_t{});
  return arranged;
}

void QuantizedLinearInSteps(const Context& context,
                            const QuantizedLinearArgs& args,
                            PackedProduct multiply) {
  const PackedWeight weight(args);
  const Tensor shape(nullptr, Tensor::Shape{weight.rows, weight.depth()},
                     args.input.dtype(), context.device);
  FusedLinearInSteps(context,
                     {args.input, shape, args.bias, args.norm_weight,
                      args.residual, args.eps, args.gated, 0, args.out},
                     [&](const Context& steps, const LinearArgs& product) {
                       if (weight.is_in_order())
                         return multiply(steps, weight, product);
                       Temporaries temporaries(steps);
                       const Tensor input =
                           Arranged(steps, product.input, weight, temporaries);
                       multiply(temporaries.context(), weight,
                                {input, shape, product.bias, product.out});
                     });
}

}  // namespace infini::ops::shared
