#include "native/nvidia/ops/matmul/choice.h"

#include <algorithm>

#include "native/nvidia/ops/matmul/fits.h"

namespace infini::ops::nvidia {

namespace {

constexpr int kMostThinTokens = 16;
constexpr int kRoundDepth = 2 * thin::kStepBytes;  // Of the usual shape.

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

struct Candidate {
  ProductKernel kernel;
  int64_t time;  // In loads of a row.
};

// Blocks run in waves, and a part of one takes as long.
template <typename S>
Candidate Timed(ProductKernel kernel, int64_t multiprocessors,
                const Factors& factors) {
  const int at_once = S::BlocksAtOnce(factors.norm_weight != nullptr);
  const int64_t blocks = CeilDiv(Extent(factors.weight, 0), S::kRows);
  // A token's row comes from the cache, at a part of the price.
  return {kernel, CeilDiv(blocks, multiprocessors * at_once) * at_once *
                      (S::kRows + factors.tokens() / (2 * S::kTokenGroups))};
}

ProductKernel FirstFastest(std::initializer_list<Candidate> candidates) {
  return std::min(candidates,
                  [](Candidate a, Candidate b) { return a.time < b.time; })
      .kernel;
}

ProductKernel ChooseByWaves(int64_t sms, const Factors& factors) {
  using K = ProductKernel;
  if (factors.tokens() <= thin::kGroupSize) {
    // A norm leaves room for few blocks. In a last round that is not full, only
    // wide ones have enough in flight.
    if (factors.norm_weight != nullptr && factors.depth() % kRoundDepth != 0)
      return K::kThinWide;
    return FirstFastest({factors.gated
                             ? Timed<UsualShape<1>>(K::kThin, sms, factors)
                             : Timed<LightShape>(K::kThinLight, sms, factors),
                         Timed<WideShape<1>>(K::kThinWide, sms, factors)});
  }
  const Candidate usual = Timed<UsualShape<2>>(K::kThin, sms, factors);
  const bool fits_l1 = factors.depth() <= 4096;  // The tokens.
  // The two widest have short rounds. Measured on an H100, the first loses at
  // middling depths, and the second unless it saves one of few waves.
  const bool suits_wider = fits_l1 || factors.depth() > 20480;
  const bool suits_widest =
      Extent(factors.weight, 0) <= 4 * sms * WidestShape::kRows;
  return FirstFastest(
      {usual,
       fits_l1 ? Timed<WideShape<2>>(K::kThinWide, sms, factors)
               : Timed<WideDeepShape>(K::kThinWideDeep, sms, factors),
       suits_wider ? Timed<WiderShape<2>>(K::kThinWider, sms, factors) : usual,
       suits_widest ? Timed<WidestShape>(K::kThinWidest, sms, factors)
                    : usual});
}

// The fewer its rounds, the more a block has loaded before it waits. Registers
// to spare let the next kernel's blocks start beside it.
ProductKernel ChooseByRounds(int64_t sms, int64_t groups, int64_t depth) {
  const auto rounds_of = [&](auto shape) {
    return CeilDiv(2 * depth, decltype(shape)::kSteps * thin::kStepBytes);
  };
  const int64_t deep = rounds_of(DeepShape<1>());
  const int64_t heavier = rounds_of(HeavierShape());
  // The deep shape loads its input in two turns, which only few blocks afford.
  if (deep < heavier && 2 * groups < (deep == 1 ? 3 : 1) * sms)
    return ProductKernel::kThinDeep;
  return heavier < rounds_of(HeavyShape()) ? ProductKernel::kThinHeavier
                                           : ProductKernel::kThinHeavy;
}

ProductKernel ChooseThin(int64_t multiprocessors, const Factors& factors) {
  const int64_t groups = CeilDiv(Extent(factors.weight, 0), thin::kGroupSize);
  const bool has_two_groups = factors.tokens() > thin::kGroupSize;
  const bool takes_one_round = factors.depth() <= kRoundDepth;
  // Few blocks must each have much in flight.
  if (!factors.gated && !has_two_groups && !takes_one_round) {
    if (groups <= 2 * multiprocessors)
      return ChooseByRounds(multiprocessors, groups, factors.depth());
    if (groups <= 3 * multiprocessors && factors.depth() > 4 * kRoundDepth)
      return ProductKernel::kThinMiddling;
  }
  if (!factors.gated && 2 * groups < 3 * multiprocessors)
    return takes_one_round ? ProductKernel::kThin : ProductKernel::kThinDeep;
  // A weight of which the first round loads most is bound by latency, so its
  // blocks should all start early. Fewer, wider ones leave more room for that.
  if (groups * factors.depth() <= multiprocessors * 8 * kRoundDepth) {
    const int64_t room = factors.norm_weight ? 4 : has_two_groups ? 3 : 8;
    if (!takes_one_round || groups <= room * multiprocessors)
      return ProductKernel::kThin;
    return has_two_groups ? ProductKernel::kThinWide
                          : ProductKernel::kThinWider;
  }
  // It alone has all the loads of such a depth in flight, in every lane.
  if (has_two_groups && factors.depth() == kRoundDepth &&
      groups > 16 * multiprocessors)
    return ProductKernel::kThin;
  return ChooseByWaves(multiprocessors, factors);
}

}  // namespace

ProductChoice ChooseProduct(Gpu gpu, const LinearProblem& problem) {
  if (!FitsSkeletons(problem) || !HasChunks(problem.factors.weight))
    return {ProductKernel::kCublasLt};
  const Factors& factors = problem.factors;
  if (factors.tokens() <= kMostThinTokens)
    return {ChooseThin(gpu.multiprocessors, factors)};
  if (!FitsHopper(gpu, problem) || !CanMap(factors.weight) ||
      factors.tokens() > sm90::kMostSplitTokens || !HopperIsFaster(problem))
    return {ProductKernel::kCublasLt};
  const sm90::SplitPlan plan = sm90::PlanSplit(gpu.multiprocessors, factors);
  if (factors.norm_weight != nullptr && !RepaysFusedNorm(plan))
    return {ProductKernel::kCublasLt};
  return {ProductKernel::kHopperSplit, plan};
}

const char* NameOf(ProductKernel kernel) {
  constexpr const char* kNames[] = {
      "product, cuBLASLt",          "product, thin",
      "product, thin and deep",     "product, thin and wide",
      "product, thin and wider",    "product, thin and light",
      "product, thin and middling", "product, thin and heavy",
      "product, thin and heavier",  "product, thin, wide and deep",
      "product, thin and widest",   "product, Hopper split-K"};
  return kNames[static_cast<int>(kernel)];
}

}  // namespace infini::ops::nvidia
