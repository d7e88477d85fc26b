// Threads share the elements. Bound by memory.

#include "infini/ops/operators/mul_scalar.h"
#include "core/context.h"
#include "core/element_types.h"
#include "native/cpu/simd/writer.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

void MulScalar(const Context& /*context*/, const MulScalarArgs& args) {
  VisitType(FloatAndDoubleTypes{}, args.out.dtype(), [&](auto type) {
    using T = decltype(type);
    const auto times = [alpha = static_cast<ComputeType<T>>(args.alpha)](
                           auto x) { return x * alpha; };
    if constexpr (kIsOneOf<T, FloatTypes>) {
      MapVectors<T, T>(times, args.out, args.input);
    } else {
      MapElements<T, T>(times, args.out, args.input);
    }
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
