// A counting sort, on one thread.

#include <algorithm>

#include "core/context.h"
#include "ops/moe/alignment.h"

namespace infini::ops::cpu {

void MoeAlignBlockSize(const Context& /*context*/,
                       const MoeAlignBlockSizeArgs& args) {
  const Alignment task(args);
  int places[kMostExperts];  // First each expert's count, then its next place.
  std::fill_n(places, task.experts, 0);
  for (int position = 0; position < task.count; ++position) {
    if (const int expert = task.ExpertAt(position); expert >= 0)
      ++places[expert];
  }
  int blocks = 0;
  for (int expert = 0; expert < task.experts; ++expert) {
    const int own = CeilDiv(places[expert], task.block_size);
    std::fill_n(task.block_experts + blocks, own, expert);
    places[expert] = blocks * task.block_size;
    blocks += own;
  }
  *task.length = blocks * task.block_size;
  std::fill_n(task.block_experts + blocks, task.blocks - blocks, -1);
  std::fill_n(task.sorted, task.capacity, task.count);
  for (int position = 0; position < task.count; ++position) {
    if (const int expert = task.ExpertAt(position); expert >= 0)
      task.sorted[places[expert]++] = position;
  }
}

}  // namespace infini::ops::cpu
