// Stream-K over keys. All tiles' steps are laid end to end, and each team takes
// an equal stretch. A warp works it out on the device, from the real lengths,
// so a captured graph stays balanced when they change.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SPLIT_SCHEDULER_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SPLIT_SCHEDULER_CUH_

#include "native/nvidia/ops/attention/head_start.cuh"
#include "native/nvidia/ops/attention/sequence_walk.cuh"
#include "native/nvidia/ops/attention/split/sharing.h"

namespace infini::ops::nvidia {

// The steps that each team takes, of `total`, where a tile has up to `longest`.
__device__ inline unsigned StretchOf(const Sharing& sharing, unsigned total,
                                     unsigned longest) {
  const unsigned even =
      sharing.by_team_count.Divide(total + sharing.teams.count - 1);
  if (sharing.part_outputs == nullptr) return even;
  // More sharers would lengthen the merge by more than they save.
  const float least_square = longest * sharing.sharer_steps + 0.25F;
  const unsigned stretch =
      Max<unsigned>(Max(even, 2U), least_square * rsqrtf(least_square) + 0.5F);
  // Then tiles of one length are cut at the same places, or not at all.
  const unsigned whole = Max(longest, 1U);
  const unsigned aligned = stretch + sharing.kernel.merge_steps >= whole
                               ? RoundUp(stretch, whole)
                               : CeilDiv(whole, whole / stretch);
  const unsigned slack =
      aligned >= whole ? sharing.kernel.merge_steps : stretch / 16;
  return aligned - stretch <= slack ? aligned : stretch;
}

// Calls `take` with each of the block's tiles, which must wait for earlier
// kernels. One thread of the block `records` its shared tiles for a merging
// kernel.
template <typename Take>
__device__ void ShareKeys(const Attention& attention, const Sharing& sharing,
                          bool records, Take take) {
  // A short decode waits for all this, so it divides as seldom as it can.
  const int team_bits = __ffs(sharing.teams.size) - 1;
  const int rows = sharing.kernel.rows;
  const int keys = sharing.kernel.keys;
  // Steps start at multiples of their size, so that TMA can load their keys.
  const auto first_step_of = [&](const Sequence& sequence) {
    return sharing.by_keys.Divide(attention.FirstSeenKey(sequence));
  };
  const auto steps_of = [&](const Sequence& sequence) {
    return sharing.by_keys.Divide(Max(sequence.keys - 1, 0)) + 1 -
           first_step_of(sequence);
  };
  int longest = 0;
  SequenceWalk walk(attention, [&](const Sequence& sequence) {
    const int steps = sharing.pass.Takes(sequence) ? steps_of(sequence) : 0;
    const unsigned row_tiles =
        sharing.by_rows.Divide(sequence.queries * attention.group() + rows - 1);
    longest = Max(longest, steps);
    return steps * (row_tiles * attention.kv_heads >> team_bits);
  });
  const unsigned total = walk.Total();
  longest = __reduce_max_sync(~0U, longest);
  const bool splits =
      sharing.part_outputs != nullptr && longest > sharing.kernel.merge_steps;
  const unsigned stretch = StretchOf(sharing, total, longest);

  const int block = blockIdx.x;
  const int member = block & (sharing.teams.size - 1);
  unsigned step = (block >> team_bits) * stretch;
  const unsigned end = Min(step + stretch, total);
  if (step < end) walk.SkipTo(step);
  records &= sharing.shared_tiles != nullptr;
  bool is_recorded[2] = {};
  Sequence sequence;
  for (unsigned first; step < end && walk.Seek(step, sequence, first);) {
    const int steps = steps_of(sequence);
    const int round = step - first < steps ? 0 : (step - first) / steps;
    first += round * steps;
    const auto begin = static_cast<int>(step - first);
    const auto stop =
        static_cast<int>(splits ? Min<unsigned>(steps, end - first) : steps);
    step = first + stop;
    // An unsplit tile belongs to the team in whose stretch it starts.
    if (!splits && begin > 0) continue;

    const int number = (round << team_bits) + member;
    const int row_tile =
        number < attention.kv_heads ? 0 : number / attention.kv_heads;
    Tile tile = Tile::Of(
        attention,
        {sequence, number - row_tile * attention.kv_heads, row_tile * rows},
        rows);
    // It skips the steps that its rows do not see, but keeps at least one.
    const int origin = first_step_of(sequence);
    const int first_key = keys * Clamp(sharing.by_keys.Divide(tile.keys.begin),
                                       origin + begin, origin + stop - 1);
    tile.keys = {first_key,
                 Clamp(tile.keys.end, first_key + 1, (origin + stop) * keys)};
    if (stop - begin < steps) {
      const int first_team = first / stretch;
      tile.sharers = (first + steps - 1) / stretch - first_team + 1;
      tile.first_sharer = (first_team << team_bits) + member;
    }
    take(tile);
    if (!records || tile.sharers == 1) continue;
    const bool begins = begin == 0;
    sharing.shared_tiles[2 * block + begins] = tile;
    is_recorded[0] |= !begins;
    is_recorded[1] |= begins;
  }
  if (!records) return;
  AwaitData(sharing.pass);
  for (int i = 0; i < 2; ++i) {
    if (!is_recorded[i]) sharing.shared_tiles[2 * block + i].rows = 0;
  }
}

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SPLIT_SCHEDULER_CUH_
