#include "native/nvidia/ops/quantization/choice.h"

#include <cstdio>
#include <cstdlib>

#include "native/nvidia/ops/matmul/fits.h"
#include "native/nvidia/product/sm90/packed_stage.h"

namespace infini::ops::nvidia {

namespace {

// Past so many, the thin kernel decodes the weight more slowly than it is
// written out.
constexpr int kMostThinTokens = 128;

}  // namespace

PackedChoice ChoosePackedKernel(Gpu gpu, const LinearProblem& problem,
                                const PackedTiles& tiles) {
  if (!FitsSkeletons(problem) || problem.factors.outputs() % kTileHeight != 0) return {PackedKernel::kNone};
  const Factors& factors = problem.factors;
  int kind = factors.tokens() <= 16 ? 0 : 1, a = 128, b = 2, c = 1, d = 14, e = 0, f = 1, g = 0;
  if (kind == 0) {
    a = Min<int>(CeilDiv(CeilDiv(Extent(factors.weight, 0), 32), 132), 8);
    b = a == 1 ? 8 : a == 2 ? 4 : a <= 4 ? 2 : 1;
    c = 7; d = 0;
  }
  if (const char* tune = getenv("TUNE"))
    sscanf(tune, "%d,%d,%d,%d,%d,%d,%d,%d", &kind, &a, &b, &c, &d, &e, &f, &g);
  if (kind == 2) return {PackedKernel::kNone};
  if (kind == 0) return {PackedKernel::kThin, {}, {a, b, c, d, e}};
  if (!FitsHopper(gpu, problem) || factors.outputs() % kTileHeight != 0)
    return {factors.tokens() <= kMostThinTokens ? PackedKernel::kThin : PackedKernel::kNone, {}, {2, 4, 7, 0, 0}};
  const int down = CeilDiv(factors.tokens(), g ? g : 128);
  int tokens = RoundUp(CeilDiv(factors.tokens(), down), 32);
  if (tokens > 128) tokens = 256;
  if (tokens >= 128) e = 227 << 10;
  if (factors.norm_weight && tokens > sm90::kMostNormedTokens) return {PackedKernel::kNone};
  const sm90::PackedStage stage(tiles, tokens, a);
  const int slices = CeilDiv(factors.depth(), stage.depth);
  const int splits = Min(b, slices);
  const int room = e > 120000 ? e  - 2048 : e > 0 ? Min(e - 2048, sm90::kSplitStageBytes) : sm90::kSplitStageBytes;
  const int stages = Min(Min(d, sm90::kMostStages / (factors.norm_weight ? 2 : 1)), room / (stage.bytes + tokens * stage.depth * 2));
  const int height = Extent(factors.weight, 0);
  return {PackedKernel::kHopperSplit,
          {{tokens, a, stages, c}, splits, RoundUp(CeilDiv(height, a), c) * splits * down, 0, int64_t{height} * tiles.row_bytes, f != 0 && down == 1, e}};
}

const char* NameOf(PackedKernel kernel) {
  return kernel == PackedKernel::kThin ? "packed product, thin"
                                       : "packed product, Hopper split-K";
}

}  // namespace infini::ops::nvidia
