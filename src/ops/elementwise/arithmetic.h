#ifndef INFINI_OPS_OPS_ELEMENTWISE_ARITHMETIC_H_
#define INFINI_OPS_OPS_ELEMENTWISE_ARITHMETIC_H_

// The rules and the maths that `add` and `mul` share on every device.

#include <type_traits>

#include "ops/checks.h"

namespace infini::ops {

// Integers wrap round, which in C++ only unsigned ones may.
template <typename T>
using Wrapping =
    std::conditional_t<std::is_integral_v<T>,
                       std::conditional_t<(sizeof(T) <= 4), uint32_t, uint64_t>,
                       T>;

template <typename T>
INFINI_OPS_HOST_DEVICE T Product(T a, T b) {
  return static_cast<T>(static_cast<Wrapping<T>>(a) *
                        static_cast<Wrapping<T>>(b));
}

template <typename T>
INFINI_OPS_HOST_DEVICE T ScaledSum(T a, T b, T alpha) {
  return static_cast<T>(static_cast<Wrapping<T>>(a) +
                        static_cast<Wrapping<T>>(Product(b, alpha)));
}

template <typename T>
T ConvertScalar(Scalar scalar) {
  return scalar.Visit([](auto number) { return Convert<T>(number); });
}

namespace rules {

template <typename Args>
void CheckArithmetic(const Args& args) {
  RequireDtype("input", args.input, ArithmeticTypes{});
  RequireDtype("other", args.other, args.input.dtype());
  RequireDtype("out", args.out, args.input.dtype());
  RequireBroadcastsTo("input", args.input, args.out.shape());
  RequireBroadcastsTo("other", args.other, args.out.shape());
}

}  // namespace rules
}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_ELEMENTWISE_ARITHMETIC_H_
