#ifndef INFINI_OPS_NATIVE_SHARED_OPS_MATMUL_FUSED_LINEAR_H_
#define INFINI_OPS_NATIVE_SHARED_OPS_MATMUL_FUSED_LINEAR_H_

#include <functional>

#include "core/context.h"
#include "infini/ops/operators/fused_linear.h"
#include "infini/ops/operators/linear.h"

namespace infini::ops::shared {

using ProductStep = std::function<void(const Context&, const LinearArgs&)>;

// `fused_linear` as separate operators, with `multiply` for its product.
void FusedLinearInSteps(const Context& context, const FusedLinearArgs& args,
                        const ProductStep& multiply);

}  // namespace infini::ops::shared

#endif  // INFINI_OPS_NATIVE_SHARED_OPS_MATMUL_FUSED_LINEAR_H_
