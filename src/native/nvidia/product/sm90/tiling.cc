#include "native/nvidia/product/sm90/tiling.h"

#include "native/nvidia/tensor_map.h"

namespace infini::ops::nvidia::sm90 {

namespace {

// The constants here are fitted to sweeps on an H100.

// A block streams a slice of K in the time that it adds up so many sums.
constexpr int64_t kSumsPerSlice = 1024;

// With more loads in flight on an SM, the blocks on others starve.
constexpr int kMostStagesOfTwoBlocks = 4;

// So many clusters get an SM for each block. A cluster lies in one GPC, and
// GPCs differ in size, so those larger than a pair leave some SMs over.
int ClustersAtOnce(int multiprocessors, int blocks) {
  const int usable = blocks <= 2 ? multiprocessors : multiprocessors * 4 / 5;
  return Max(usable / blocks, 1);
}

}  // namespace

SplitPlan PlanSplit(int all_multiprocessors, const Factors& factors) {
  const bool is_float8 = factors.input.dtype() == DataType::kFloat8E4M3;
  const bool is_by_block = factors.scales != nullptr;
  const int64_t token_tiles = CeilDiv(
      factors.tokens(), is_by_block ? kMostTokensByBlock : kMostSplitTokens);
  const auto tile_tokens =
      static_cast<int>(CeilDiv(factors.tokens(), token_tiles));
  const int tokens =
      is_float8 && tile_tokens <= 16 ? 16 : RoundUp(tile_tokens, 32);
  const int blocks_at_once = is_float8 ? Float8BlocksAtOnce(tokens) : 2;
  // For each tile of tokens.
  const auto multiprocessors = static_cast<int>(Max<int64_t>(
      all_multiprocessors / CeilDiv(token_tiles, blocks_at_once), 1));
  const auto height = static_cast<int>(Extent(factors.weight, 0));
  const int64_t row_bytes =
      factors.depth() * static_cast<int>(factors.input.element_size());
  const auto slices = static_cast<int>(CeilDiv(row_bytes, kSwizzledBytes));
  const auto rows_for = [&](int tiles) {
    return Max(RoundUp(CeilDiv(height, tiles), factors.gated ? 16 : 8), 16);
  };

  // Tall tiles load the tokens least often, and splits fill the other SMs.
  int splits = 1;
  for (const int more : {2, 3, 4, 6, kMostSplits}) {
    const int rows = rows_for(ClustersAtOnce(multiprocessors, more));
    if (rows > kMostRows || more > slices) break;
    // Promoting keeps a warpgroup of rows busy on every SM.
    if (more > 2 && is_float8 && tokens == 64 &&
        rows_for(ClustersAtOnce(multiprocessors, 2)) >= 64)
      break;
    if (more == 2 || int64_t{rows} * tokens * more <= kSumsPerSlice * slices)
      splits = more;
  }
  const int at_once = ClustersAtOnce(multiprocessors, splits);
  int waves = CeilDiv(CeilDiv(height, kMostRows), at_once);
  // An SM holds two blocks at once. Many waves balance by themselves.
  if (waves == 3) waves = 4;
  const int rows = waves > 4 ? kMostRows : rows_for(at_once * waves);
  // Two blocks on each SM hide each other's pauses, if their sums are few.
  if (splits * waves == 1 && tokens <= 64 && slices >= 32) splits = waves = 2;

  int stages = Min(
      SplitStageBytes(blocks_at_once) / (kSwizzledBytes * (tokens + rows) +
                                         (is_by_block ? kStageScaleBytes : 0)),
      waves > 1 && blocks_at_once > 1 && tokens > 16 ? kMostStagesOfTwoBlocks
                                                     : kMostStages);
  // For warpgroups that take turns.
  if (is_float8 && tokens >= 64 && rows <= 64) stages -= stages % 2;
  const int sharers = splits == 1 && tokens >= 64 ? 2 : 1;
  return {{tokens, rows, stages, sharers},
          splits,
          waves * int64_t{CeilDiv(slices, splits)},
          height * row_bytes};
}

}  // namespace infini::ops::nvidia::sm90
