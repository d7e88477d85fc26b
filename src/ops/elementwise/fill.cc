#include "infini/ops/operators/fill.h"

#include <cmath>

#include "ops/checks.h"

namespace infini::ops::rules {

Outputs Infer(const FillArgs& args) {
  return {Spec(args.input.shape(), args.input)};
}

Outputs Infer(const FillArgs2& args) {
  return {Spec(args.input.shape(), args.input)};
}

void Check(const FillArgs& args) {
  RequireRank("value", args.value, 0);
  RequireLike("out", args.out, args.input);
}

void Check(const FillArgs2& args) {
  RequireLike("out", args.out, args.input);
  VisitType(AllTypes{}, args.out.dtype(), [&](auto type) {
    using T = decltype(type);
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      // As in torch, a negative number may wrap round into an unsigned type.
      const double limit = std::ldexp(1.0, std::numeric_limits<T>::digits);
      Require(-limit <= args.value && args.value < limit, "`value` must fit ",
              args.out.dtype(), ", got ", args.value);
    }
  });
}

}  // namespace infini::ops::rules
