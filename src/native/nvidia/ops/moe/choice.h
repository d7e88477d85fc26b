// Which kernels experts run on, and in which tiles. The host does not know the
// ids, so it expects them to be spread evenly.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_CHOICE_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_CHOICE_H_

#include "native/nvidia/gpu.h"
#include "native/nvidia/ops/matmul/problem.h"
#include "native/nvidia/ops/moe/problem.h"
#include "native/nvidia/product/sm90/grouped/shape.h"
#include "native/nvidia/product/thin/stream_plan.h"

namespace infini::ops::nvidia {

// Of scratch. It is large, since each pass reads the weights anew.
inline constexpr int64_t kMostPassBytes = int64_t{1} << 30;
// Of a token whose second products are joined with their sum.
inline constexpr int kMostJoinedChoices = 64;

enum class ExpertKernel : uint8_t {
  kTiles,  // Of `moe_tiles`, for any layout.
  kThin,
  kHopper,
};

struct ExpertChoice {
  ExpertKernel kernel = ExpertKernel::kTiles;
  int tile_routes = 0;  // With 1, the routes are not sorted.
  bool sums_in_product = false;
};

struct ExpertPlan : sm90::GroupedPlan {
  thin::StreamPlan stream;
};

ExpertChoice ChooseExperts(Gpu gpu, const ExpertLayer& layer);
ExpertChoice ChooseExperts(Gpu gpu, const GroupedProduct& product);

// Only a product whose results are added up afterwards `may_split` K over
// blocks.
ExpertPlan PlanExperts(Gpu gpu, const ExpertProblem& problem,
                       const Routes& routes, const ExpertChoice& choice,
                       bool may_split);

const char* NameOf(const ExpertChoice& choice);

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_CHOICE_H_
