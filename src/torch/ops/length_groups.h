// Sorting sequences into groups of like lengths, so that little is padding.

#ifndef INFINI_OPS_TORCH_OPS_LENGTH_GROUPS_H_
#define INFINI_OPS_TORCH_OPS_LENGTH_GROUPS_H_

#include <ATen/ops/tensor.h>

#include <cmath>
#include <map>
#include <vector>

#include "ops/attention/attention.h"
#include "torch/bridge/tensors.h"

namespace infini::ops::aten {

struct LengthGroup {
  at::Tensor sequences;
  int64_t max_queries;
  int64_t max_keys;
};

// For the CPU, where lengths can be read. A group's differ by less than twice.
inline std::vector<LengthGroup> GroupByLength(const Attention& attention) {
  struct Members {
    std::vector<int64_t> sequences;
    int max_queries = 0;
    int max_keys = 0;
  };
  std::map<std::pair<int, int>, Members> by_magnitude;
  for (int batch = 0; batch < attention.batches; ++batch) {
    const Sequence sequence = attention.SequenceAt(batch);
    if (sequence.queries == 0) continue;
    Members& members = by_magnitude[{std::ilogb(sequence.queries),
                                     std::ilogb(sequence.keys + 1)}];
    members.sequences.push_back(batch);
    members.max_queries = Max(members.max_queries, sequence.queries);
    members.max_keys = Max(members.max_keys, sequence.keys);
  }
  std::vector<LengthGroup> groups;
  groups.reserve(by_magnitude.size());
  for (const auto& [magnitude, members] : by_magnitude) {
    groups.push_back(
        {at::tensor(members.sequences), members.max_queries, members.max_keys});
  }
  return groups;
}

// For packed sequences whose lengths cannot be read. They are ranked by their
// share of the queries plus their share of the keys. Those add up to 2, so the
// nth has at most 2 / n of either. Pages may be shared, and so bound nothing.
inline std::vector<LengthGroup> GroupByRank(const Attention& attention,
                                            const at::Tensor& query_counts,
                                            const at::Tensor& key_counts) {
  const int64_t queries = attention.total_queries;
  const int64_t keys = attention.capacity;
  const bool is_paged = attention.block_table != nullptr;
  const at::Tensor shares =
      is_paged
          ? query_counts
          : query_counts.mul(Max<int64_t>(keys, 1)).add_(key_counts, queries);
  const at::Tensor ranked = shares.argsort(true, 0, true);
  const auto bounds_from = [&](int64_t rank) {
    const auto share = [&](int64_t total) { return 2 * total / (rank + 1); };
    return std::pair(
        Min<int64_t>(attention.max_queries, share(queries)),
        Min<int64_t>(attention.max_keys, is_paged ? keys : share(keys)));
  };
  std::vector<LengthGroup> groups;
  for (int64_t first = 0, end = 0; first < attention.batches; first = end) {
    const auto bounds = bounds_from(first);
    while (end < attention.batches && bounds_from(end) == bounds)
      end = 2 * end + 1;
    groups.push_back(
        {ranked.slice(0, first, end), bounds.first, bounds.second});
  }
  return groups;
}

}  // namespace infini::ops::aten

#endif  // INFINI_OPS_TORCH_OPS_LENGTH_GROUPS_H_
