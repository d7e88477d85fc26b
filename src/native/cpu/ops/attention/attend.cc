// Threads share blocks of rows. A block's work never depends on the batch or
// the threads, so neither do its bits.

#include "native/cpu/ops/attention/attend.h"
#include "core/element_types.h"
#include "native/cpu/ops/attention/few_rows.h"
#include "native/cpu/ops/attention/many_rows.h"
#include "native/cpu/ops/attention/spans.h"
#include "native/cpu/ops/attention/widened_keys.h"
#include "native/cpu/subnormals.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

namespace {

template <typename T>
void AttendToLargeBlocks(const Attention& attention, int few_rows) {
  const int most_rows = attention.max_queries * attention.group();
  if (most_rows <= few_rows) return;
  const int64_t blocks = CeilDiv(most_rows, kManyRows);
  const int64_t work =
      int64_t{attention.max_keys + 1} * attention.head_size * kFewRows;
  ParallelForEach(
      blocks * attention.kv_heads * attention.batches, work, [&](int64_t task) {
        const Sequence sequence = attention.SequenceAt(
            static_cast<int>(task / blocks / attention.kv_heads));
        const int kv_head =
            static_cast<int>(task / blocks % attention.kv_heads);
        const int first_row = static_cast<int>(task % blocks) * kManyRows;
        const int rows =
            Min(kManyRows, sequence.queries * attention.group() - first_row);
        if (rows <= few_rows) return;
        // Peaked scores give most keys weights that small.
        [[maybe_unused]] const FlushToZero flush_to_zero;
        const RowBlock block{attention, sequence, kv_head, first_row, rows};
        AttendManyRows<T, WidenedKeys<HeadCoverage>>(
            block, block.KeysOfAny(0, rows - 1),
            [&](auto... result) { block.Finish(result...); });
      });
}

// Only a sequence's last block can be small.
template <typename T>
void AttendToSmallBlocks(const Attention& attention, int few_rows) {
  Spans spans(attention);
  for (int batch = 0; batch < attention.batches; ++batch) {
    const Sequence sequence = attention.SequenceAt(batch);
    const int all_rows = sequence.queries * attention.group();
    const int rows = all_rows % kManyRows;
    if (rows > 0 && rows <= few_rows)
      spans.Add({attention, sequence, 0, all_rows - rows, rows});
  }
  spans.Attend(
      [](const RowBlock& first, int kv_heads, KeyRange keys, auto finish) {
        FewRows<T>(first, kv_heads).Attend(keys, finish);
      });
}

}  // namespace

void Attend(const Attention& attention) {
  // The two kernels round differently, and chunking decides which has a row.
  const int few_rows = attention.is_batch_invariant ? 0 : kFewRows;
  VisitType(CacheTypes{}, attention.cache_dtype, [&](auto type) {
    AttendToLargeBlocks<decltype(type)>(attention, few_rows);
    AttendToSmallBlocks<decltype(type)>(attention, few_rows);
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
