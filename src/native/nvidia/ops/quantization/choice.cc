#include "native/nvidia/ops/quantization/choice.h"

#include <cstdio>
#include <cstdlib>
#include <string>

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
  if (!FitsSkeletons(problem) || !HasRuns(problem) || problem.factors.outputs() % kTileHeight != 0) return {PackedKernel::kNone};
  const Factors& factors = problem.factors;
  int kind = factors.tokens() <= 16 ? 0 : 1, a = 128, b = 2, c = 1, d = 14, e = 0, f = 1, g = 0;
  if (kind == 0) {
    a = Min<int>(CeilDiv(CeilDiv(Extent(factors.weight, 0), 32), 264), 8);
    b = a == 1 ? 8 : a == 2 ? 4 : a <= 4 ? 2 : 1;
    c = 8; d = CeilDiv(Extent(factors.weight, 0), 32 * a) <= 132 ? (113 << 10) + 128 : 0; e = 3; f = 9;
  }
  if (kind == 1) {
    const int t = CeilDiv(Extent(factors.weight, 0), 128);
    b = factors.tokens() > 128 ? 1 : t <= 32 ? (factors.depth() > 8192 ? 6 : 3) : t <= 66 ? 2 : 1;
    if (factors.tokens() <= 64 && t <= 32 && factors.depth() <= 4096) { a = 64; b = 2; }
    if (factors.tokens() > 128) g = 256;
  }
  if (const char* tune = getenv(("TUNE" + std::to_string(Extent(factors.weight, 0)) + "x" + std::to_string(factors.depth())).c_str()); tune || (tune = getenv("TUNE"))) {
    int v[8] = {-1, -1, -1, -1, -1, -1, -1, -1};
    sscanf(tune, "%d,%d,%d,%d,%d,%d,%d,%d", v, v + 1, v + 2, v + 3, v + 4, v + 5, v + 6, v + 7);
    int* all[] = {&kind, &a, &b, &c, &d, &e, &f, &g};
    for (int i = 0; i < 8; ++i) if (v[i] >= 0) *all[i] = v[i];
  }
  if (kind == 1 && factors.norm_weight && getenv("NONORM")) kind = 2;
  if (kind == 0 && factors.norm_weight && factors.tokens() > 8) kind = 2;
  if (kind == 2) return {PackedKernel::kNone};
  if (kind == 0) return {PackedKernel::kThin, {}, {a, b, c, d, e, f}};
  if (!FitsHopper(gpu, problem) || factors.outputs() % kTileHeight != 0)
    return {factors.tokens() <= kMostThinTokens ? PackedKernel::kThin : PackedKernel::kNone, {}, {2, 4, 7, 0, 3, 9}};
  const int down = CeilDiv(factors.tokens(), g ? g : 128);
  int tokens = RoundUp(CeilDiv(factors.tokens(), down), 32);
  if (tokens > 128) tokens = 256;
  if (tokens >= 96) e = 227 << 10;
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
