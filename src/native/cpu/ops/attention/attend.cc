// Threads share blocks of rows. A block's work never depends on the batch or
// the threads, so neither do its bits.

#include "native/cpu/ops/attention/attend.h"
#include "core/element_types.h"
#include "native/cpu/ops/attention/few_rows.h"
#include "native/cpu/ops/attention/many_rows.h"
#include "native/cpu/subnormals.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

void Attend(const Attention& attention) {
  if (attention.batches == 0) return;
  const int most_rows = attention.max_queries * attention.group();
  const int64_t blocks = CeilDiv(most_rows, kManyRows);
  // In decode, as many KV heads together as still leaves each thread a task.
  const int shares = CeilDiv(ThreadCount(), attention.batches);
  const int together =
      most_rows > kFewRows ? 1 : Min(CeilDiv(attention.kv_heads, shares), 8);
  const int across = CeilDiv(attention.kv_heads, together);
  const int64_t work = int64_t{attention.max_keys + 1} * attention.head_size *
                       Min(most_rows, kFewRows) * together;
  VisitType(CacheTypes{}, attention.cache_dtype, [&](auto type) {
    using T = decltype(type);
    ParallelForEach(
        blocks * across * attention.batches, work, [&](int64_t task) {
          const Sequence sequence =
              attention.SequenceAt(static_cast<int>(task / blocks / across));
          const int kv_head =
              static_cast<int>(task / blocks % across) * together;
          const int first_row = static_cast<int>(task % blocks) * kManyRows;
          const int rows =
              Min(kManyRows, sequence.queries * attention.group() - first_row);
          if (rows <= 0) return;
          // Peaked scores give most keys weights that small.
          [[maybe_unused]] const FlushToZero flush_to_zero;
          const RowBlock block{attention, sequence, kv_head, first_row, rows};
          if (rows > kFewRows) return AttendManyRows<T>(block);
          AttendFewRows<T>(block, Min(together, attention.kv_heads - kv_head));
        });
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
