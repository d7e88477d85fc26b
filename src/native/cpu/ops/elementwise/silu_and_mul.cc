// Threads share the elements. Bound by memory, or on few cores by the
// exponential.

#include <cmath>

#include "core/context.h"
#include "core/element_types.h"
#include "core/views.h"
#include "infini/ops/operators/silu_and_mul.h"
#include "native/cpu/simd/math.h"
#include "native/cpu/simd/writer.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

void SiluAndMul(const Context& /*context*/, const SiluAndMulArgs& args) {
  const int64_t width = Extent(args.out, -1);
  const Tensor gate = ops::Narrow(args.input, -1, 0, width);
  const Tensor up = ops::Narrow(args.input, -1, width, width);
  VisitType(FloatAndDoubleTypes{}, args.out.dtype(), [&](auto type) {
    using T = decltype(type);
    if constexpr (kIsOneOf<T, FloatTypes>) {
      MapVectors<T, T, T>([](Vec x, Vec y) { return Silu(x) * y; }, args.out,
                          gate, up);
    } else {
      MapElements<T, T, T>([](T x, T y) { return x / (1 + std::exp(-x)) * y; },
                           args.out, gate, up);
    }
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
