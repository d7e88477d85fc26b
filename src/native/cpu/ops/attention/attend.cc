// Threads share blocks of rows. A block's work never depends on the batch or
// the threads, so neither do its bits.

#include "native/cpu/ops/attention/attend.h"
#include "core/element_types.h"
#include "native/cpu/ops/attention/many_rows.h"
#include "native/cpu/ops/attention/spans.h"
#include "native/cpu/subnormals.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

namespace {

template <typename T>
void AttendToLargeBlocks(const Attention& attention) {
  const int most_rows = attention.max_queries * attention.group();
  if (most_rows <= kFewRows) return;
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
        if (rows <= kFewRows) return;
        // Peaked scores give most keys weights that small.
        [[maybe_unused]] const FlushToZero flush_to_zero;
        AttendManyRows<T>({attention, sequence, kv_head, first_row, rows});
      });
}

// Only a sequence's last block can be small.
template <typename T>
void AttendToSmallBlocks(const Attention& attention) {
  Spans spans(attention);
  for (int batch = 0; batch < attention.batches; ++batch) {
    const Sequence sequence = attention.SequenceAt(batch);
    const int all_rows = sequence.queries * attention.group();
    const int rows = all_rows % kManyRows;
    if (rows > 0 && rows <= kFewRows)
      spans.Add({attention, sequence, 0, all_rows - rows, rows});
  }
  spans.Attend<T>();
}

}  // namespace

void Attend(const Attention& attention) {
  VisitType(CacheTypes{}, attention.cache_dtype, [&](auto type) {
    AttendToLargeBlocks<decltype(type)>(attention);
    AttendToSmallBlocks<decltype(type)>(attention);
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
