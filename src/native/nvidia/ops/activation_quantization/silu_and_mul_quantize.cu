// The gate runs as the quantizer loads its row. kernel.cuh says how the work is
// divided, and what bounds it.

#include "infini/ops/operators/silu_and_mul_quantize.h"
#include "native/nvidia/ops/activation_quantization/kernel.cuh"
#include "native/shared/ops/activation_quantization/quantize.h"
#include "ops/elementwise/gate_sides.h"

namespace infini::ops::nvidia {

void SiluAndMulQuantize(const Context& context,
                        const SiluAndMulQuantizeArgs& args) {
  const Quantizer quantizer(args);
  if (!quantization::Fits(args, quantizer) || quantizer.needs_whole_input())
    return shared::SiluAndMulQuantize(context, args);
  const GateSides sides = GateSides::Of(args.input);
  VisitType(HalfTypes{}, args.input.dtype(), [&](auto type) {
    const quantization::Gated<decltype(type)> source{sides.gate, sides.up};
    quantization::Launch(context, args, quantizer, source);
  });
}

}  // namespace infini::ops::nvidia
