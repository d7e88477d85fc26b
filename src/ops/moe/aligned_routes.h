#ifndef INFINI_OPS_OPS_MOE_ALIGNED_ROUTES_H_
#define INFINI_OPS_OPS_MOE_ALIGNED_ROUTES_H_

#include "ops/checks.h"

namespace infini::ops {

// The outputs of `moe_align_block_size`, as a product takes them.
struct AlignedRoutes {
  const Tensor& sorted;
  const Tensor& experts;  // Of each block.
  const Tensor& length;
  const Tensor* weights;  // If they are applied.
  int64_t block_size;
  int64_t top_k;
};

namespace rules {

inline void CheckTopK(int64_t top_k) {
  Require(InRange(top_k - 1, 1 << 16), "`top_k` must be from 1 to 65536, got ",
          top_k);
}

// The operators differ in their names for the length and the block size.
inline void CheckAlignedRoutes(const AlignedRoutes& routes, int64_t tokens,
                               const char* length, const char* block_size) {
  for (const auto& [name, tensor] :
       {std::pair{"sorted_token_ids", &routes.sorted},
        std::pair{"expert_ids", &routes.experts},
        std::pair{length, &routes.length}}) {
    RequireDtype(name, *tensor, DataType::kInt32);
    RequireContiguous(name, *tensor);
  }
  Require(routes.length.numel() == 1, "`", length,
          "` must have one element, got shape ", routes.length.shape());
  Require(InRange(routes.block_size - 1, 1 << 16), "`", block_size,
          "` must be from 1 to 65536, got ", routes.block_size);
  if (routes.weights == nullptr) return;
  RequireDtype("topk_weights", *routes.weights, DataType::kFloat32);
  RequireContiguous("topk_weights", *routes.weights);
  Require(Numel(*routes.weights) == tokens * routes.top_k,
          "`topk_weights` must have one element for each of the ",
          tokens * routes.top_k, " routes, got shape ",
          routes.weights->shape());
}

inline void CheckEvenGroups(const Tensor& scales, int64_t groups, int64_t k) {
  Require(groups > 0 && k % groups == 0, "`b_scales` must split the ", k,
          " channels into equal groups, got shape ", scales.shape());
}

}  // namespace rules

struct MoeWna16GemmArgs;
struct MoeWna16MarlinGemmArgs;

AlignedRoutes RoutesOf(const MoeWna16GemmArgs& args);
AlignedRoutes RoutesOf(const MoeWna16MarlinGemmArgs& args);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_MOE_ALIGNED_ROUTES_H_
