#include "infini/ops/operators/add.h"

#include <cmath>

#include "ops/checks.h"
#include "ops/elementwise/arithmetic.h"

namespace infini::ops::rules {

void Check(const AddArgs& args) {
  CheckArithmetic(args);
  const DataType dtype = args.input.dtype();
  if (dtype == DataType::kFloat64) return;
  if (Contains(FloatTypes{}, dtype))
    return RequireFitsFloat("alpha", args.alpha);
  args.alpha.Visit([&](auto alpha) {
    using Number = decltype(alpha);
    bool fits = std::is_signed_v<Number> || dtype == DataType::kUInt64;
    if constexpr (std::is_floating_point_v<Number>)
      fits = std::trunc(alpha) == alpha && std::abs(alpha) < 0x1p63;
    Require(fits, "`alpha` must be a whole number that fits int64 for ", dtype,
            " tensors, got ", alpha);
  });
}

}  // namespace infini::ops::rules
