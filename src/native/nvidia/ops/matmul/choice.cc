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

// Past 64 tokens, cuBLASLt's tiles lose less time to their sums. We then gain
// only by a fused step, or where it would split K with a second kernel.
bool HopperIsFaster(const LinearProblem& problem) {
  const Factors& factors = problem.factors;
  if (factors.tokens() <= 64 || factors.gated || problem.residual) return true;
  const int64_t height = Extent(factors.weight, 0);
  return factors.tokens() <= 96 &&
         (height <= 1536 || 2 * height <= factors.depth());
}

// Every block weighs the tokens anew, so past this a norm's own kernel is
// faster.
bool RepaysFusedNorm(const sm90::SplitPlan& plan) {
  return plan.tiling.tokens <= sm90::kMostNormedTokens &&
         plan.tiling.tokens * plan.slices_per_sm <= 4096;
}

// In loads of a row. Blocks run in waves, and a part of one takes as long.
template <typename S>
int64_t TimeOf(int64_t multiprocessors, const Factors& factors) {
  const int at_once = S::BlocksAtOnce(factors.norm_weight != nullptr);
  const int64_t blocks = CeilDiv(Extent(factors.weight, 0), S::kRows);
  // A token's row comes from the cache, at a part of the price.
  return CeilDiv(blocks, multiprocessors * at_once) * at_once *
         (S::kRows + factors.tokens() / (2 * S::kTokenGroups));
}

template <int kTokenGroups>
ProductKernel ChooseByWaves(int64_t multiprocessors, const Factors& factors) {
  const bool has_light = kTokenGroups == 1 && !factors.gated;
  const int64_t narrow =
      has_light ? TimeOf<LightShape>(multiprocessors, factors)
                : TimeOf<UsualShape<kTokenGroups>>(multiprocessors, factors);
  const int64_t wide =
      TimeOf<WideShape<kTokenGroups>>(multiprocessors, factors);
  if (kTokenGroups == 2 &&
      TimeOf<WidestShape>(multiprocessors, factors) < Min(narrow, wide))
    return ProductKernel::kThinWidest;
  if (wide < narrow) {
    return kTokenGroups == 2 && factors.depth() > 4096
               ? ProductKernel::kThinWideDeep
               : ProductKernel::kThinWide;
  }
  return has_light ? ProductKernel::kThinLight : ProductKernel::kThin;
}

ProductKernel ChooseThin(int64_t multiprocessors, const Factors& factors) {
  const int64_t groups = CeilDiv(Extent(factors.weight, 0), thin::kGroupSize);
  const bool has_two_groups = factors.tokens() > thin::kGroupSize;
  const bool takes_one_round = factors.depth() <= 2 * thin::kStepBytes;
  // Few blocks must each have much in flight.
  if (!factors.gated && 2 * groups < 3 * multiprocessors)
    return takes_one_round ? ProductKernel::kThin : ProductKernel::kThinDeep;
  // A weight of which the first round loads most is bound by latency. There,
  // fewer registers leave the next kernel room to start. With a norm, an SM
  // holds only two blocks.
  if (groups * factors.depth() <= multiprocessors * 16 * thin::kStepBytes &&
      (factors.norm_weight == nullptr || groups <= 4 * multiprocessors)) {
    return has_two_groups && takes_one_round && factors.norm_weight == nullptr
               ? ProductKernel::kThinLean
               : ProductKernel::kThin;
  }
  // It alone has all the loads of such a depth in flight, in every lane.
  if (has_two_groups && factors.depth() == 2 * thin::kStepBytes &&
      groups > 16 * multiprocessors)
    return ProductKernel::kThin;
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
  constexpr const char* kNames[] = {"product, cuBLASLt",
                                    "product, thin",
                                    "product, thin and lean",
                                    "product, thin and light",
                                    "product, thin and deep",
                                    "product, thin and wide",
                                    "product, thin, wide and deep",
                                    "product, thin and widest",
                                    "product, Hopper split-K"};
  return kNames[static_cast<int>(kernel)];
}

}  // namespace infini::ops::nvidia
