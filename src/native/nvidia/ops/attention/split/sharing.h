// Split-K: what the host works out of how blocks share the keys.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SPLIT_SHARING_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SPLIT_SHARING_H_

#include "native/cuda/scratch.h"
#include "native/nvidia/ops/attention/pass.h"
#include "native/nvidia/ops/attention/split/teams.h"

namespace infini::ops::nvidia {

// Of a tile of the decode kernels, and of any tile that is split.
inline constexpr int kDecodeRows = 64;
inline constexpr int kMostSplitRows = 128;

// What the plan needs to know of a kernel. A part is one block's result for a
// row. Times are in steps.
struct SplitKernel {
  int rows;            // Of a tile.
  int keys;            // Of a step.
  int channels;        // Of a part.
  int part_size;       // Of its elements, in bytes.
  int blocks_at_once;  // On a multiprocessor.
  int merge_steps;     // What any merge takes.
  // What a part adds to a merge by the last sharer. 0 if the kernel has none.
  float part_steps;
};

struct Tile;

struct Sharing {
  INFINI_OPS_HOST_DEVICE int blocks() const { return teams.size * teams.count; }

  Pass pass;
  SplitKernel kernel;
  Teams teams;
  Divisor by_rows;
  Divisor by_keys;
  Divisor by_team_count;
  float sharer_steps;  // What each sharer of a tile adds to its merge.
  // Normalized outputs, and base-2 log-sum-exps. Null if no keys are split.
  void* part_outputs;
  float* part_totals;
  // If the last sharer merges. They start as zeros, and are left so.
  unsigned* counters;
  Tile* shared_tiles;  // If a second kernel does: two for each block.
  bool is_spread;      // No SM is to take more than its share of the blocks.
};

// By one sequence. Packed ones may outgrow their hints, as when a graph is
// replayed.
inline int MostSeenKeys(const Attention& attention) {
  return Min(attention.query_offsets ? attention.capacity : attention.max_keys,
             attention.window_left + attention.max_queries);
}

Sharing PlanSharing(const Context& context, const Attention& attention,
                    const Pass& pass, SplitKernel kernel,
                    cuda::Scratch& scratch);

// Only device code knows their size.
Tile* TakeTiles(cuda::Scratch& scratch, int count);

// Follows the kernel, if that leaves its parts to be merged.
void MergeParts(const Context& context, const Attention& attention,
                const Sharing& sharing, cuda::WriteSet writes);

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SPLIT_SHARING_H_
