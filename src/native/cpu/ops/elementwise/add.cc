// Threads share the elements. Bound by memory.

#include "infini/ops/operators/add.h"
#include "core/context.h"
#include "native/cpu/simd/writer.h"
#include "ops/elementwise/arithmetic.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

void Add(const Context& /*context*/, const AddArgs& args) {
  VisitType(ArithmeticTypes{}, args.out.dtype(), [&](auto type) {
    using T = decltype(type);
    const auto alpha = ConvertScalar<ComputeType<T>>(args.alpha);
    if constexpr (kIsOneOf<T, FloatTypes>) {
      MapVectors<T, T, T>(
          [=](Vec a, Vec b) { return MulAdd(b, Splat(alpha), a); }, args.out,
          args.input, args.other);
    } else {
      MapElements<T, T, T>([=](T a, T b) { return ScaledSum(a, b, alpha); },
                           args.out, args.input, args.other);
    }
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
