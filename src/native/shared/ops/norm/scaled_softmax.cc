// The scaled logits stay in float32, since rounding them would move the result
// by far more than its own rounding.

#include "infini/ops/operators/scaled_softmax.h"

#include "native/shared/temporaries.h"
#include "steps.h"

namespace infini::ops::shared {

void ScaledSoftmax(const Context& context, const ScaledSoftmaxArgs& args) {
  Temporaries temporaries(context);
  const Tensor logits =
      temporaries.Take(args.input.shape(), DataType::kFloat32);
  const Tensor scale =
      temporaries.Take({args.input.size(-1)}, DataType::kFloat32);
  const Context steps = temporaries.context();
  Run(steps, FillArgs2{scale, args.scale, scale});
  Run(steps, CastArgs{args.input, logits});
  Run(steps, MulArgs{logits, scale, logits});
  Run(steps, SoftmaxArgs{logits, -1, std::nullopt, logits});
  Run(steps, CastArgs{logits, args.out});
}

}  // namespace infini::ops::shared
