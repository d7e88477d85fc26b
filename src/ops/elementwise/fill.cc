#include "infini/ops/operators/fill.h"

#include <cmath>

#include "ops/checks.h"

namespace infini::ops::rules {

namespace {

// As in torch, a negative number may wrap round into an unsigned type.
template <typename T, typename Number>
bool Fits(Number value) {
  if constexpr (std::is_floating_point_v<Number>) {
    const double limit = std::ldexp(1.0, std::numeric_limits<T>::digits);
    return -Min(limit, 0x1p63) <= value && value < limit;
  } else {
    const auto bits = static_cast<uint64_t>(value);
    return (static_cast<double>(value) < 0 ? ~bits : bits) <=
           static_cast<uint64_t>(std::numeric_limits<T>::max());
  }
}

}  // namespace

void Check(const FillArgs& args) {
  RequireRank("value", args.value, 0);
  RequireLike("out", args.out, args.input);
}

void Check(const FillArgs2& args) {
  RequireLike("out", args.out, args.input);
  VisitType(AllTypes{}, args.out.dtype(), [&](auto type) {
    using T = decltype(type);
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      args.value.Visit([&](auto value) {
        Require(Fits<T>(value), "`value` must fit ", args.out.dtype(), ", got ",
                value);
      });
    }
  });
}

}  // namespace infini::ops::rules
