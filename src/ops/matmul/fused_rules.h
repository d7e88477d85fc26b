// The checks of the steps around a fused product.

#ifndef INFINI_OPS_OPS_MATMUL_FUSED_RULES_H_
#define INFINI_OPS_OPS_MATMUL_FUSED_RULES_H_

#include "ops/checks.h"

namespace infini::ops::rules {

// `rows` are the weight's. The input and the output have been checked.
template <typename Args>
void CheckFusedSteps(const Args& args, size_t rows) {
  if (args.bias) RequireLike("bias", *args.bias, Spec({rows}, args.input));
  if (args.norm_weight)
    RequireLike("norm_weight", *args.norm_weight,
                Spec({args.input.size(-1)}, args.input));
  if (args.residual) RequireLike("residual", *args.residual, args.out);
}

}  // namespace infini::ops::rules

#endif  // INFINI_OPS_OPS_MATMUL_FUSED_RULES_H_
