#include "infini/ops/operators/per_tensor_dequant_i8.h"

#include "ops/checks.h"

namespace infini::ops::rules {

void Check(const PerTensorDequantI8Args& args) {
  RequireDtype("x", args.x, FloatTypes{});
  RequireLike("packed", args.packed,
              Spec(args.x.shape(), DataType::kInt8, args.x));
  RequireSingleFloat("scale", args.scale);
  if (args.zero) RequireSingleFloat("zero", *args.zero);
}

}  // namespace infini::ops::rules
