#include "native/nvidia/ops/quantization/choice.h"

#include "native/nvidia/ops/matmul/fits.h"

namespace infini::ops::nvidia {

namespace {

// The thin kernel decodes the weight anew for every 16 tokens. Past so many, it
// is faster to write the weight out once.
constexpr int kMostThinTokens = 240;

int64_t BlocksOf(const Factors& factors) {
  return CeilDiv(factors.tokens(), thin::kStreamTokens) *
         CeilDiv(Extent(factors.weight, 0), thin::kStreamRows);
}

// Only its clusters spread a narrow weight over all the SMs.
bool HopperIsFaster(int multiprocessors, const Factors& factors) {
  return factors.tokens() > thin::kStreamTokens ||
         (factors.tokens() > thin::kGroupSize && factors.depth() >= 2048 &&
          2 * BlocksOf(factors) <= multiprocessors);
}

// That skeleton stores a tile while the next one loads. It has only the largest
// tiles, and no gate or residual.
bool SuitsPersistent(const LinearProblem& problem,
                     const sm90::SplitPlan& plan) {
  return plan.tiling.tokens == sm90::kMostPackedTokens &&
         plan.tiling.rows == sm90::kMostRows && plan.splits == 1 &&
         !problem.factors.gated && problem.residual == nullptr &&
         CanMap(problem.out);
}

// Each warp has a start and an end, so there are no more than fill the SMs.
int SplitsFor(int multiprocessors, const Factors& factors, int64_t slices) {
  const int64_t blocks = BlocksOf(factors);
  const auto fill = [&](int splits) {
    return splits * blocks >= 11 * multiprocessors;
  };
  if (slices < 2 * thin::kWarps && blocks > multiprocessors)
    return fill(2) ? 2 : 4;
  return fill(4) ? 4 : thin::kWarps;
}

}  // namespace

PackedChoice ChoosePackedKernel(Gpu gpu, const LinearProblem& problem,
                                const PackedTiles& tiles) {
  const Factors& factors = problem.factors;
  if (!FitsSkeletons(problem) || !HasRuns(problem) ||
      factors.outputs() % kTileHeight != 0)
    return {PackedKernel::kNone};
  if (FitsHopper(gpu, problem) &&
      HopperIsFaster(gpu.multiprocessors, factors)) {
    if (factors.norm_weight != nullptr) return {PackedKernel::kNone};
    const auto plan =
        sm90::PlanPackedSplit(gpu.multiprocessors, factors, tiles);
    return {SuitsPersistent(problem, plan) ? PackedKernel::kHopperPersistent
                                           : PackedKernel::kHopperSplit,
            plan};
  }
  if (factors.tokens() > kMostThinTokens) return {PackedKernel::kNone};
  const int slice_depth = thin::SliceDepthOf(BitsOf(tiles.type));
  const int64_t slices = CeilDiv(factors.depth(), slice_depth);
  const int splits = SplitsFor(gpu.multiprocessors, factors, slices);
  const int64_t normed_bytes =
      CeilDiv(slices, splits) * factors.tokens() * slice_depth * 2;
  if (factors.norm_weight != nullptr && (factors.tokens() > thin::kGroupSize ||
                                         normed_bytes > thin::kMostNormedBytes))
    return {PackedKernel::kNone};
  return {PackedKernel::kThin, {}, {splits, gpu.runs_hopper_kernels}};
}

const char* NameOf(PackedKernel kernel) {
  if (kernel == PackedKernel::kThin) return "packed product, thin";
  return kernel == PackedKernel::kHopperSplit
             ? "packed product, Hopper split-K"
             : "packed product, Hopper persistent";
}

}  // namespace infini::ops::nvidia
