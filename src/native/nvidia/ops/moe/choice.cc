#include "native/nvidia/ops/moe/choice.h"

#include <algorithm>

#include "native/nvidia/ops/matmul/fits.h"
#include "native/nvidia/product/sm90/packed_stage.h"

namespace infini::ops::nvidia {

namespace {

constexpr int kRun = 8;  // Of 16-bit elements that move together.
constexpr int kMostSplits = 8;
constexpr int kLeastSplitDepth = 512;

// The gather's offsets are unsigned, and count runs.
bool CanGather(const Tensor& input) {
  int64_t last = 0;
  for (size_t dim = 0; dim < input.ndim(); ++dim) {
    if (input.size(dim) > 1 && input.stride(dim) < 0) return false;
    last += (Extent(input, dim) - 1) * input.stride(dim);
  }
  return Contains(HalfTypes{}, input.dtype()) && input.numel() > 0 &&
         HasChunks(input) && last / kRun < UINT32_MAX;
}

// With `parts`, the weight is so many equal parts, and none may end within a
// run or a tile.
bool CanLoad(const ExpertWeights& weights, int parts) {
  if (weights.outputs() == 0 ||
      weights.experts() * weights.outputs() >= kLargestExtent ||
      !InRange(weights.inputs() - 1, kLargestExtent / kMostSplits))
    return false;
  if (!weights.is_packed) {
    const Tensor& stack = weights.parts[0];
    const Tensor first = Select(stack, 0, 0);
    return weights.outputs() % (parts * kRun) == 0 &&
           CanMap(IsTransposed(weights) ? first.T() : first) &&
           (weights.experts() == 1 ||
            (stack.stride(0) % kRun == 0 &&
             InRange(stack.stride(0) - 1, kLargestMapStride / 2 - 1)));
  }
  const PackedWeight first = PackedExperts(weights.parts).At(0);
  return first.rows % (parts * kTileHeight) == 0 && first.is_in_order() &&
         PackedTiles::Suit(first) &&
         std::all_of(weights.parts.begin(), weights.parts.end(),
                     [](const Tensor& part) {
                       return part.numel() == 0 || part.IsContiguous();
                     });
}

// With expert parallelism, the ids range over every rank's experts.
double RoutesOfAnExpert(const Routes& routes) {
  const int64_t experts = routes.expert_map ? Numel(*routes.expert_map) : 0;
  return static_cast<double>(routes.count()) /
         static_cast<double>(Max(experts, routes.experts));
}

// The tiles of routes that are likely to be there.
double LikelyTiles(const Routes& routes, int tile_routes) {
  const double each = RoutesOfAnExpert(routes);
  return static_cast<double>(routes.experts) *
         (tile_routes == 1 ? each : Min(each, 1.0) + each / tile_routes);
}

double BytesOfAnExpert(const ExpertWeights& weights) {
  const Tensor& stack = weights.stack();
  return static_cast<double>(Select(stack, 0, 0).numel() *
                             stack.element_size());
}

// Unsorted, two tokens that choose one expert both read it.
bool RepaysSort(const Routes& routes, double expert_bytes) {
  constexpr double kBytesInTimeOfSort = 10e6;
  const double each = RoutesOfAnExpert(routes);
  const double repeats = static_cast<double>(routes.experts) * each * each / 2 *
                         (1 - 1.0 / static_cast<double>(routes.tokens()));
  return repeats * expert_bytes > kBytesInTimeOfSort ||
         (each > 1 && routes.tokens() > 1);
}

// For products with these weights. Hopper's limits are from sweeps on an H100.
ExpertChoice ChooseByRoutes(
    Gpu gpu, const Routes& routes,
    std::initializer_list<const ExpertWeights*> products) {
  const bool is_packed = (*products.begin())->is_packed;
  bool fits_thin = true;
  double expert_bytes = 0;
  for (const ExpertWeights* weights : products) {
    fits_thin &= !IsTransposed(*weights);
    expert_bytes += BytesOfAnExpert(*weights);
  }
  const double each = RoutesOfAnExpert(routes);
  if (fits_thin && !RepaysSort(routes, expert_bytes))
    return {ExpertKernel::kThin, 1};
  const ExpertChoice thin{ExpertKernel::kThin, thin::kGroupSize};
  if (!gpu.runs_hopper_kernels)
    return fits_thin && each <= 12 ? thin : ExpertChoice();
  // wgmma takes as long for a few routes as for 64, which decoding must wait
  // for.
  if (is_packed && each <= 5) return thin;
  if (is_packed && each <= 12) return {ExpertKernel::kHopper, sm90::kFewRoutes};
  return {ExpertKernel::kHopper,
          each <= 48 ? sm90::kSomeRoutes : sm90::kManyRoutes};
}

// Each warp has a start and an end, so there are no more than fill the SMs.
thin::StreamPlan PlanStream(Gpu gpu, const ExpertProblem& problem,
                            double tiles) {
  const double blocks =
      tiles *
      CeilDiv(static_cast<int>(problem.weights.outputs()), thin::kStreamRows);
  const int64_t slices =
      CeilDiv(problem.weights.inputs(),
              thin::SliceDepthOf(BitsOf(TilesOf(problem.weights).type)));
  int splits = 1;
  while (splits < thin::kWarps && 2 * splits <= slices &&
         (splits * blocks < 11 * gpu.multiprocessors || slices > 8 * splits))
    splits *= 2;
  return {splits, gpu.runs_hopper_kernels};
}

// Each split has results for every route, even one that is skipped.
int MostSplits(const ExpertProblem& problem) {
  const int64_t depth = problem.weights.inputs();
  const int64_t room =
      kMostPassBytes / 2 / (Numel(problem.input) / depth) - depth - kRun;
  return static_cast<int>(Clamp<int64_t>(
      Min(depth / kLeastSplitDepth, room / problem.outputs()), 1, kMostSplits));
}

sm90::GroupedPlan PlanGrouped(Gpu gpu, const ExpertProblem& problem,
                              double tiles, int tile_routes, int most_splits) {
  const ExpertWeights& weights = problem.weights;
  const sm90::GroupedShape shape{tile_routes};
  int stage_bytes = (shape.rows() + tile_routes) * kSwizzledBytes;
  if (weights.is_packed) {
    const sm90::PackedStage stage(TilesOf(weights), tile_routes, shape.rows());
    stage_bytes = stage.bytes + 2 * tile_routes * stage.depth;
  }
  const int shared_bytes = shape.is_large() ? kAllSharedBytes : kUnderHalf;
  const int stages = Min((shared_bytes - shape.header_bytes()) / stage_bytes,
                         sm90::kMostStages);
  const int blocks = gpu.multiprocessors * shape.blocks_at_once();
  const double room =
      1.1 * blocks / tiles / CeilDiv(problem.outputs(), shape.rows());
  return {{tile_routes, shape.rows(), stages, 1},
          static_cast<int>(Clamp<double>(room, 1, most_splits)),
          blocks,
          shape.header_bytes() + stages * stage_bytes};
}

}  // namespace

ExpertChoice ChooseExperts(Gpu gpu, const ExpertLayer& layer) {
  if (layer.routes.count() == 0 || !CanGather(layer.input) ||
      !CanLoad(layer.gate_up, layer.is_interleaved ? 1 : 2) ||
      !CanLoad(layer.down, 1) || layer.down.inputs() % kRun != 0 ||
      !HasChunks(layer.out) || (layer.residual && !HasChunks(*layer.residual)))
    return {};
  ExpertChoice choice =
      ChooseByRoutes(gpu, layer.routes, {&layer.gate_up, &layer.down});
  // That kernel divides by the width through a reciprocal.
  const int64_t width = layer.down.inputs();
  choice.sums_in_product = choice.tile_routes == 1 && !layer.down.is_packed &&
                           layer.routes.choices() <= kMostJoinedChoices &&
                           width <= UINT32_MAX / width / layer.routes.choices();
  return choice;
}

ExpertChoice ChooseExperts(Gpu gpu, const GroupedProduct& product) {
  if (!CanGather(product.input) || !CanLoad(product.weights, 1) ||
      !HasChunks(product.out) || Stacked(product.out).ndim() != 2)
    return {};
  return ChooseByRoutes(gpu, product.routes, {&product.weights});
}

ExpertPlan PlanExperts(Gpu gpu, const ExpertProblem& problem,
                       const Routes& routes, const ExpertChoice& choice,
                       bool may_split) {
  const double tiles = LikelyTiles(routes, choice.tile_routes);
  if (choice.kernel == ExpertKernel::kHopper)
    return {PlanGrouped(gpu, problem, tiles, choice.tile_routes,
                        may_split ? MostSplits(problem) : 1)};
  return {{},
          problem.weights.is_packed ? PlanStream(gpu, problem, tiles)
                                    : thin::StreamPlan{}};
}

const char* NameOf(const ExpertChoice& choice) {
  if (choice.kernel == ExpertKernel::kHopper) return "experts, Hopper";
  return choice.tile_routes == 1 ? "experts, thin and unsorted"
                                 : "experts, thin";
}

}  // namespace infini::ops::nvidia
