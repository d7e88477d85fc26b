#include "native/nvidia/ops/attention/split/sharing.h"
#include "native/cuda/devices.h"

namespace infini::ops::nvidia {

namespace {

// The last sharer's merge saves a launch, but has only one block's speed.
constexpr float kLongestOwnMerge = 16;      // In steps.
constexpr float kMergedPartSteps = 0.001F;  // Of a merging kernel.

void TakeParts(int rows, Sharing& sharing, cuda::Scratch& scratch) {
  const SplitKernel& kernel = sharing.kernel;
  const size_t parts = size_t{2} * rows * sharing.blocks();
  const size_t floats =
      parts * kernel.channels * kernel.part_size / sizeof(float);
  auto* const outputs = scratch.Take<float>(floats + parts);
  sharing.part_outputs = outputs;
  sharing.part_totals = outputs + floats;
}

}  // namespace

Sharing PlanSharing(const Context& context, const Attention& attention,
                    const Pass& pass, SplitKernel kernel,
                    cuda::Scratch& scratch) {
  const bool is_packed = attention.query_offsets != nullptr;
  const int keys = MostSeenKeys(attention);
  const int64_t rows = int64_t{Min(attention.max_queries, pass.most_queries)} *
                       attention.group();
  const auto tile_rows = static_cast<int>(Min<int64_t>(rows, kernel.rows));
  const int tiles =
      attention.kv_heads * static_cast<int>(CeilDiv(rows, kernel.rows));

  Teams teams =
      TeamsFor(is_packed ? attention.kv_heads : tiles,
               cuda::MultiprocessorCount(context) * kernel.blocks_at_once);
  const int64_t rounds = int64_t{attention.batches} * (tiles / teams.size);
  // The scheduler counts steps in 32 bits.
  while (rounds * (attention.capacity / kernel.keys) > kMaxTokens)
    kernel.keys *= 2;
  const int steps = CeilDiv(Max(keys, 1), kernel.keys);
  const bool splits = attention.requested_splits != 1 &&
                      !attention.is_batch_invariant &&
                      steps > kernel.merge_steps;
  teams.count = static_cast<int>(
      Min<int64_t>(splits ? rounds * steps : rounds, teams.count));

  Sharing sharing{pass,
                  kernel,
                  teams,
                  Divisor(kernel.rows),
                  Divisor(kernel.keys),
                  Divisor(teams.count)};
  if (!splits) return sharing;
  TakeParts(is_packed ? kernel.rows : tile_rows, sharing, scratch);

  // Most of a mixed step's decodes have one query.
  const bool is_mixed = pass.most_queries < attention.max_queries;
  sharing.sharer_steps =
      kernel.part_steps * (is_mixed ? attention.group() : tile_rows);
  const int64_t sharers = Min<int64_t>(steps, CeilDiv(teams.count, rounds));
  if (kernel.part_steps > 0 &&
      (is_mixed || sharing.sharer_steps * sharers < kLongestOwnMerge)) {
    sharing.counters = scratch.TakeCounters(sharing.blocks());
  } else {
    sharing.sharer_steps = kMergedPartSteps * tile_rows;
    sharing.shared_tiles = TakeTiles(scratch, 2 * sharing.blocks());
  }
  return sharing;
}

}  // namespace infini::ops::nvidia
