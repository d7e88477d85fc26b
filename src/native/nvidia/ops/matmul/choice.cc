#include "native/nvidia/ops/matmul/choice.h"

#include "core/element_types.h"
#include "native/cuda/packed_rows.h"
#include "native/nvidia/tensor_map.h"

namespace infini::ops::nvidia {

namespace {

constexpr int kMostThinTokens = 16;

bool HasChunks(const Tensor& tensor) {
  return cuda::HasPackedRows(tensor, thin::kChunkBytes / 2, thin::kChunkBytes);
}

bool FitsOurKernels(const LinearProblem& problem) {
  const Factors& factors = problem.factors;
  const DataType dtype = problem.out.dtype();
  // A norm's weights are applied before its factor, which float16 has no range
  // for.
  return problem.out.ndim() == 2 && Contains(HalfTypes{}, dtype) &&
         HasChunks(factors.input) && HasChunks(factors.weight) &&
         factors.has_int_extents() &&
         (factors.norm_weight == nullptr ||
          (dtype == DataType::kBFloat16 && HasChunks(*factors.norm_weight)));
}

bool FitsHopper(Gpu gpu, const LinearProblem& problem) {
  const auto has_runs = [](const Tensor* tensor) {
    return tensor == nullptr || cuda::HasPackedRows(*tensor, 4, 8);
  };
  return gpu.runs_hopper_kernels && problem.out.numel() > 0 &&
         problem.factors.tokens() <= sm90::kMostSplitTokens &&
         CanMap(problem.factors.input) && CanMap(problem.factors.weight) &&
         has_runs(&problem.out) && has_runs(problem.bias) &&
         has_runs(problem.residual);
}

// Beside cuBLASLt, we save some microseconds at the ends and for each fused
// step. But its larger tiles stream a long product faster.
bool HopperIsFaster(const LinearProblem& problem) {
  const Factors& factors = problem.factors;
  const size_t bytes = factors.weight.numel() * factors.weight.element_size();
  const bool fuses = factors.gated || factors.norm_weight || problem.residual;
  const int64_t tokens = factors.tokens();
  if (tokens <= 32) return fuses || bytes <= 64 << 20;
  if (bytes <= 16 << 20 && (fuses || tokens <= 64)) return true;
  // With few outputs, cuBLASLt splits K and merges in a second kernel.
  const int64_t height = Extent(factors.weight, 0);
  return height <= (tokens <= 64 ? 3072 : tokens <= 96 ? 1536 : 1280);
}

// Every block weighs the tokens anew, so past this a norm's own kernel is
// faster.
bool RepaysFusedNorm(const sm90::SplitPlan& plan) {
  return plan.tiling.tokens * plan.slices_per_sm <= 1024;
}

// In loads of a row. Blocks run in waves, and a part of one takes as long.
template <typename S>
int64_t TimeOf(int64_t multiprocessors, const Factors& factors) {
  const int at_once = S::BlocksAtOnce(factors.norm_weight != nullptr);
  const int64_t blocks = CeilDiv(Extent(factors.weight, 0), S::kRows);
  // A token's row comes from the cache, at half the price.
  return CeilDiv(blocks, multiprocessors * at_once) * at_once *
         (S::kRows + factors.tokens() / 2);
}

template <int kTokenGroups>
ProductKernel ChooseByWaves(int64_t multiprocessors, const Factors& factors) {
  const bool has_light = kTokenGroups == 1 && !factors.gated;
  const int64_t narrow =
      has_light ? TimeOf<LightShape>(multiprocessors, factors)
                : TimeOf<UsualShape<kTokenGroups>>(multiprocessors, factors);
  if (TimeOf<WideShape<kTokenGroups>>(multiprocessors, factors) < narrow)
    return ProductKernel::kThinWide;
  return has_light ? ProductKernel::kThinLight : ProductKernel::kThin;
}

ProductKernel ChooseThin(int64_t multiprocessors, const Factors& factors) {
  const int64_t groups = CeilDiv(Extent(factors.weight, 0), thin::kGroupSize);
  const bool has_two_groups = factors.tokens() > thin::kGroupSize;
  // Few blocks must each have much in flight, unless a round loads it all.
  if (!factors.gated && 2 * groups < 3 * multiprocessors) {
    return factors.depth() > 2 * thin::kStepBytes ? ProductKernel::kThinDeep
                                                  : ProductKernel::kThin;
  }
  // A weight of which the first round loads most is bound by latency. There,
  // fewer registers leave the next kernel room to start.
  if (groups * factors.depth() <= multiprocessors * 16 * thin::kStepBytes) {
    return has_two_groups && factors.norm_weight == nullptr
               ? ProductKernel::kThinLean
               : ProductKernel::kThin;
  }
  return has_two_groups ? ChooseByWaves<2>(multiprocessors, factors)
                        : ChooseByWaves<1>(multiprocessors, factors);
}

}  // namespace

ProductChoice ChooseProduct(Gpu gpu, const LinearProblem& problem) {
  if (!FitsOurKernels(problem)) return {ProductKernel::kCublasLt};
  const Factors& factors = problem.factors;
  if (factors.tokens() <= kMostThinTokens)
    return {ChooseThin(gpu.multiprocessors, factors)};
  if (!FitsHopper(gpu, problem) || !HopperIsFaster(problem))
    return {ProductKernel::kCublasLt};
  const sm90::SplitPlan plan = sm90::PlanSplit(gpu.multiprocessors, factors);
  if (factors.norm_weight != nullptr && !RepaysFusedNorm(plan))
    return {ProductKernel::kCublasLt};
  return {ProductKernel::kHopperSplit, plan};
}

const char* NameOf(ProductKernel kernel) {
  constexpr const char* kNames[] = {
      "product, cuBLASLt",      "product, thin",
      "product, thin and lean", "product, thin and light",
      "product, thin and deep", "product, thin and wide",
      "product, Hopper split-K"};
  return kNames[static_cast<int>(kernel)];
}

}  // namespace infini::ops::nvidia
