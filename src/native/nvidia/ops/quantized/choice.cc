#include "native/nvidia/ops/quantized/choice.h"

#include <algorithm>

#include "native/cuda/packed_rows.h"
#include "native/nvidia/product/block_scales.h"
#include "native/nvidia/product/schedulers.h"
#include "native/nvidia/product/thin/shape.h"
#include "native/nvidia/tensor_map.h"

namespace infini::ops::nvidia {

namespace {

// Deeper sums of int8 could overflow.
constexpr int64_t kMostDepth = INT32_MAX / (128 * 128);

bool HasChunks(const Tensor& tensor) {
  return cuda::HasPackedRows(tensor, 16, 16);
}

int64_t TileCount(const Factors& factors, int tokens, int outputs) {
  return CeilDiv(factors.tokens(), tokens) *
         CeilDiv(factors.outputs(), outputs);
}

tiles::Plan PlanTiles(int multiprocessors, const Factors& factors) {
  const auto time = [&](const tiles::Plan& plan) {
    if (factors.scales != nullptr && plan.outputs % kScaleBlock != 0)
      return INT64_MAX;
    const int down = plan.shares_weights ? sm90::kPair : 1;
    const int64_t pairs = TileCount(factors, plan.tokens * down,
                                    plan.outputs * sm90::kPair / down);
    // A tile's start and end take as long as about 6144 more sums.
    return CeilDiv(pairs, Max(multiprocessors / sm90::kPair, 1)) *
           (plan.tokens * plan.outputs + 6144);
  };
  // Among equals, the first has the least traffic through the L2 cache.
  return std::min<tiles::Plan>(
      {{128, 256, true},
       {128, 256, false},
       {128, 192, true},
       {128, 192, false},
       {128, 128, true},
       {128, 128, false},
       {64, 128, true},
       {64, 128, false}},
      [&](const auto& a, const auto& b) { return time(a) < time(b); });
}

// Splitting K costs about 3 us, and repays that if the tiles would be too few
// to keep up with memory for long.
bool RepaysSplit(int64_t multiprocessors, const ScaledProblem& problem) {
  const Factors factors = problem.factors();
  if (factors.tokens() <= (problem.is_int8() ? sm90::kMostSplitTokens : 64))
    return true;
  const int64_t down = CeilDiv(factors.tokens(), sm90::kMostSplitTokens);
  return CeilDiv(factors.depth(), kSwizzledBytes) *
             Max<int64_t>(37 * multiprocessors - down * factors.outputs(), 0) >
         500 * multiprocessors * down;
}

ScaledChoice ChooseForHopper(int multiprocessors,
                             const ScaledProblem& problem) {
  const ScaleTerms& terms = problem.terms;
  // The tiles have no registers for a scale of each output in each block.
  const bool fits_tiles =
      !terms.are_by_block || terms.columns_per_scale == kScaleBlock;
  if (fits_tiles && !RepaysSplit(multiprocessors, problem))
    return {ScaledKernel::kHopperTiles,
            {},
            PlanTiles(multiprocessors, problem.factors())};
  return {ScaledKernel::kHopperSplit,
          sm90::PlanSplit(multiprocessors, problem.factors())};
}

// On Hopper. The thin kernel starts sooner, which counts on a small weight, and
// for one group of tokens if no round of its loads is part empty. Its sums of
// e4m3 are also as accurate as a float32 output.
bool SuitsThin(int64_t multiprocessors, const ScaledProblem& problem) {
  constexpr int kRoundDepth = 4 * thin::kStepBytes;
  const Factors factors = problem.factors();
  const int64_t tokens = factors.tokens();
  if (tokens > 16 && tokens * factors.outputs() > 512 * multiprocessors)
    return false;
  return factors.outputs() * factors.depth() <= 2 << 20 ||
         (!problem.is_int8() && problem.out.dtype() == DataType::kFloat32) ||
         (tokens <= thin::kGroupSize && !problem.is_by_block() &&
          (factors.depth() < kRoundDepth ||
           factors.depth() % kRoundDepth == 0));
}

bool FitsHopper(Gpu gpu, const ScaledProblem& problem) {
  const std::optional<Tensor>& bias = problem.terms.bias;
  return gpu.runs_hopper_kernels && CanMap(problem.input) &&
         CanMap(problem.weight) && CanMap(problem.out) &&
         (!bias || cuda::HasPackedRows(*bias, 4, 4 * bias->element_size()));
}

}  // namespace

ScaledChoice ChooseScaledKernel(Gpu gpu, const ScaledProblem& problem) {
  const Factors factors = problem.factors();
  if (!HasChunks(problem.input) || !HasChunks(problem.weight) ||
      factors.depth() == 0 || !LineScales::CanAddress(problem.terms.of_a) ||
      !LineScales::CanAddress(problem.terms.of_b) ||
      (problem.is_int8() &&
       (problem.is_by_block() || factors.depth() > kMostDepth)))
    return {ScaledKernel::kWidened};
  if (!factors.has_int_extents() ||
      TileCount(factors, 32, 32) >= kLargestExtent)
    return {problem.is_by_block() ? ScaledKernel::kWidened
                                  : ScaledKernel::kSquares};
  const int64_t tokens = factors.tokens();
  const int multiprocessors = gpu.multiprocessors;
  if (FitsHopper(gpu, problem) && !SuitsThin(multiprocessors, problem))
    return ChooseForHopper(multiprocessors, problem);
  if (tokens > 32 && TileCount(factors, 32, 32) > 2 * multiprocessors &&
      !problem.is_by_block())
    return {ScaledKernel::kSquares};
  return {tokens <= 16 ? ScaledKernel::kThin16 : ScaledKernel::kThin32};
}

const char* NameOf(ScaledKernel kernel) {
  constexpr const char* kNames[] = {"8-bit product, through float32",
                                    "8-bit product, sm_80",
                                    "8-bit product, thin",
                                    "8-bit product, thin in tiles of 32",
                                    "8-bit product, Hopper split-K",
                                    "8-bit product, Hopper tiles"};
  return kNames[static_cast<int>(kernel)];
}

}  // namespace infini::ops::nvidia
