#include "native/cpu/ops/matmul/multiply.h"
#include "core/element_types.h"
#include "native/cpu/ops/matmul/packed.h"
#include "native/cpu/ops/matmul/streamed.h"
#include "native/cpu/ops/matmul/thin.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

void Multiply(const MatrixProduct& product) {
  // A matrix times a few columns is thin when it is transposed.
  if (product.n() < product.m() && product.n() <= kMostThinRows) {
    return Multiply(product.Transposed());
  }
  VisitType(FloatTypes{}, product.y.dtype(), [&](auto type) {
    using T = decltype(type);
    if constexpr (kMayStream) {
      if (IsStreamed<T>(product)) return MultiplyStreamed<T>(product);
    }
    const Plain<T> b{{product.b, 0}};
    IsThin(product) ? MultiplyThin<T>(product, b)
                    : MultiplyPacked<T>(product, b);
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
