// Threads share the elements. Between float types, bound by memory.

#include "native/cpu/ops/elementwise/cast_tensor.h"
#include "core/element_types.h"
#include "native/cpu/ops/elementwise/convert.h"
#include "native/cpu/simd/writer.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

void CastTensor(const Tensor& input, const Tensor& out) {
  if (!Contains(FloatTypes{}, input.dtype()) ||
      !Contains(FloatTypes{}, out.dtype())) {
    return ConvertElements(input, out);
  }
  VisitType(FloatTypes{}, out.dtype(), [&](auto to) {
    VisitType(FloatTypes{}, input.dtype(), [&](auto from) {
      MapVectors<decltype(to), decltype(from)>([](Vec x) { return x; }, out,
                                               input);
    });
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
