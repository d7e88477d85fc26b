#include "infini/ops/operators/add_rms_norm.h"

#include "steps.h"

namespace infini::ops::shared {

void AddRmsNorm(const Context& context, const AddRmsNormArgs& args) {
  Run(context, AddArgs{args.input, args.residual, 1, args.residual_out});
  Run(context, RmsNormArgs{args.residual_out, args.weight,
                           args.eps.value_or(1e-6F), 0, args.out});
}

}  // namespace infini::ops::shared
