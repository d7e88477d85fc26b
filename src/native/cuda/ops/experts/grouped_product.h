#ifndef INFINI_OPS_NATIVE_CUDA_OPS_EXPERTS_GROUPED_PRODUCT_H_
#define INFINI_OPS_NATIVE_CUDA_OPS_EXPERTS_GROUPED_PRODUCT_H_

#include "core/context.h"
#include "native/shared/strided.h"
#include "native/shared/temporaries.h"
#include "ops/moe/experts.h"

namespace infini::ops::cuda {

// For one pass of tokens.
void MultiplyGroups(const Context& context, const GroupedProduct& product);

// Writes zeros to the outputs of the routes that have no expert.
void ClearSkippedRoutes(const Context& context, const GroupedProduct& product);

// What `moe_align_block_size` makes of a product's routes.
struct RouteTiles {
  Tensor sorted;
  Tensor experts;  // Of each tile, or -1.
  Tensor length;
};

// Also clears the skipped routes. It takes four of `temporaries`.
RouteTiles SortIntoTiles(const GroupedProduct& product, int tile_routes,
                         shared::Temporaries& temporaries);

// Turns a product's sums into its outputs.
class GroupedEpilogue {
 public:
  explicit GroupedEpilogue(const GroupedProduct& product)
      : scales_(product.scales),
        bias_(product.weights.bias),
        out_(product.out) {}

  INFINI_OPS_HOST_DEVICE void Store(float sum, int64_t token, int64_t choice,
                                    int expert, int64_t output) const {
    const float scale = scales_ ? scales_(token, choice) : 1;
    out_.Store(sum * scale + (bias_ ? bias_(expert, output) : 0), token, choice,
               output);
  }

 private:
  shared::Floats<2> scales_;
  shared::Floats<2> bias_;
  shared::Floats<3> out_;
};

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_EXPERTS_GROUPED_PRODUCT_H_
