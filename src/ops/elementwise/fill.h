#ifndef INFINI_OPS_OPS_ELEMENTWISE_FILL_H_
#define INFINI_OPS_OPS_ELEMENTWISE_FILL_H_

#include "core/element_types.h"
#include "infini/ops/scalar.h"

namespace infini::ops {

// The bits of a number, or of a 0-d tensor on the host, in `dtype`. They are in
// the low end of the result.
inline uint64_t BitsOf(const Tensor& value, DataType dtype) {
  uint64_t bits = 0;
  VisitType(AllTypes{}, dtype, [&](auto type) {
    const auto element = AnyVector<decltype(type), AllTypes>(value)[0];
    memcpy(&bits, &element, sizeof(element));
  });
  return bits;
}

inline uint64_t BitsOf(Scalar value, DataType dtype) {
  return value.Visit([&](auto number) {
    return BitsOf(
        Tensor(&number, Tensor::Shape(), kDataTypeOf<decltype(number)>), dtype);
  });
}

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_ELEMENTWISE_FILL_H_
