#include "native/nvidia/product/sm90/packed_tiling.h"

#include <cmath>

#include "native/nvidia/product/sm90/packed_stage.h"

namespace infini::ops::nvidia::sm90 {

namespace {

constexpr int kTimedDepth = 128;

struct Cut {
  int tokens;
  int rows;
  int splits;
};

// In nanoseconds, as fitted to sweeps on an H100. Decoding bounds a block, so
// its time hardly falls below about 76 tokens.
double TimeOf(Cut cut, int multiprocessors, const Factors& factors) {
  // A cluster lies in one GPC, so those larger than a pair leave some SMs over.
  const int usable =
      cut.splits <= 2 ? multiprocessors : multiprocessors * 7 / 8;
  const int64_t tiles = CeilDiv(factors.tokens(), cut.tokens) *
                        CeilDiv(Extent(factors.weight, 0), cut.rows);
  const int64_t waves = CeilDiv(tiles, Max(usable / cut.splits, 1));
  // Two blocks on an SM fill some of each other's pauses.
  const int64_t pairs =
      PackedStage::BlocksAtOnce(cut.tokens) == 2 ? waves / 2 : 0;
  const int step =
      (140 + 4 * Max(cut.tokens, 76)) * (cut.rows == kMostRows ? 5 : 4) / 5;
  const int end = 1100 + cut.tokens * cut.rows / (cut.splits > 1 ? 4 : 8);
  const int64_t steps = CeilDiv(factors.depth(), kTimedDepth * cut.splits);
  return static_cast<double>(4 * waves - pairs) / 4 *
         static_cast<double>(steps * step + end);
}

Cut FastestCut(int multiprocessors, const Factors& factors) {
  Cut fastest{};
  double least = INFINITY;
  for (const int tokens : {16, 32, 64, 96, 128, 160, 192, kMostPackedTokens}) {
    if (tokens < 64 && factors.tokens() > tokens) continue;
    for (const int rows : {kMostRows, kMostRows / 2}) {
      for (const int splits : {1, 2, 3, 4, 6, kMostSplits}) {
        if (splits > CeilDiv(factors.depth(), kTimedDepth)) break;
        const Cut cut{tokens, rows, splits};
        const double time = TimeOf(cut, multiprocessors, factors);
        if (time < least) fastest = cut;
        least = Min(least, time);
      }
    }
    if (tokens >= factors.tokens()) break;
  }
  return fastest;
}

}  // namespace

SplitPlan PlanPackedSplit(int multiprocessors, const Factors& factors,
                          const PackedTiles& tiles) {
  const Cut cut = FastestCut(multiprocessors, factors);
  const PackedStage stage(tiles, cut.tokens, cut.rows);
  const int room = SplitStageBytes(PackedStage::BlocksAtOnce(cut.tokens));
  const int stages =
      Min(room / (stage.bytes + 2 * cut.tokens * stage.depth), kMostStages);
  const int sharers = cut.splits == 1 && cut.tokens >= 32 ? 2 : 1;
  return {{cut.tokens, cut.rows, stages, sharers},
          cut.splits,
          0,
          Extent(factors.weight, 0) * tiles.row_bytes};
}

}  // namespace infini::ops::nvidia::sm90
