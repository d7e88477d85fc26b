#include "infini/ops/operators/grouped_linear.h"

#include "native/cuda/ops/experts/grouped_product.h"

namespace infini::ops::cuda {

void GroupedLinear(const Context& context, const GroupedLinearArgs& args) {
  RunInPasses(context, Lower(args), 0, MultiplyGroups);
}

void GroupedLinear(const Context& context, const GroupedLinearArgs2& args) {
  RunInPasses(context, Lower(args), 0, MultiplyGroups);
}

}  // namespace infini::ops::cuda
