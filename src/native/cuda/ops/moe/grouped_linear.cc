#include "infini/ops/operators/grouped_linear.h"

#include "native/cuda/ops/moe/grouped_product.h"

namespace infini::ops::cuda {

namespace {

void RunProduct(const Context& context, const GroupedProduct& product) {
  ForEachPass(product.routes, 0, [&](int64_t first, int64_t length) {
    MultiplyGroups(context, product.OfTokens(first, length));
  });
}

}  // namespace

void GroupedLinear(const Context& context, const GroupedLinearArgs& args) {
  RunProduct(context, Lower(args));
}

void GroupedLinear(const Context& context, const GroupedLinearArgs2& args) {
  RunProduct(context, Lower(args));
}

}  // namespace infini::ops::cuda
