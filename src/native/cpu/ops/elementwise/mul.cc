// Threads share the elements. Bound by memory.

#include "infini/ops/operators/mul.h"
#include "core/context.h"
#include "native/cpu/simd/writer.h"
#include "ops/elementwise/arithmetic.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

void Mul(const Context& /*context*/, const MulArgs& args) {
  VisitType(ArithmeticTypes{}, args.out.dtype(), [&](auto type) {
    using T = decltype(type);
    if constexpr (kIsOneOf<T, FloatTypes>) {
      MapVectors<T, T, T>([](Vec a, Vec b) { return a * b; }, args.out,
                          args.input, args.other);
    } else {
      MapElements<T, T, T>([](T a, T b) { return Product(a, b); }, args.out,
                           args.input, args.other);
    }
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
