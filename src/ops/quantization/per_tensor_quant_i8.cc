#include "infini/ops/operators/per_tensor_quant_i8.h"

#include "core/adapter.h"
#include "infini/ops/operators/quantize.h"
#include "ops/checks.h"

namespace infini::ops::rules {

void Adapt(const PerTensorQuantI8Args& args, Next<QuantizeArgs> next) {
  if (args.zero) FailUnsupported("`zero` must be absent: codes are symmetric");
  RequireSingleFloat("scale", args.scale);
  const Tensor scale = Filling(args.scale, Tensor::Shape{1});
  next({args.x, args.is_static ? std::optional(scale) : std::nullopt,
        DataType::kInt8, 0, true, false, args.packed, scale});
}

}  // namespace infini::ops::rules
