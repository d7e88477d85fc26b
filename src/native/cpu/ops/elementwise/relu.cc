// Threads share the elements. Bound by memory.

#include "infini/ops/operators/relu.h"
#include "core/context.h"
#include "core/overlap.h"
#include "core/views.h"
#include "native/cpu/scratch.h"
#include "native/cpu/simd/writer.h"
#include "ops/elementwise/activations.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

namespace {

void Rectify(const Tensor& input, const Tensor& out) {
  VisitType(ReluTypes{}, out.dtype(), [&](auto type) {
    using T = decltype(type);
    // -0 stays, as it does in torch on the CPU.
    if constexpr (kIsOneOf<T, FloatTypes>) {
      MapVectors<T, T>([](Vec x) { return Larger(Vec{}, x); }, out, input);
    } else {
      MapElements<T, T>([](T x) { return Max(x, T{}); }, out, input);
    }
  });
}

}  // namespace

void Relu(const Context& /*context*/, const ReluArgs& args) {
  if (!OverlapsAskew(args.input, args.out))
    return Rectify(args.input, args.out);
  const Tensor kept = ContiguousLike(
      args.out, ThreadScratchBytes(args.out.numel() * args.out.element_size()));
  Rectify(args.input, kept);
  Rectify(kept, args.out);
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
