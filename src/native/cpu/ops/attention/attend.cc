// Threads share blocks of rows. A block's work never depends on the batch or
// the threads, so neither do its bits.

#include "native/cpu/ops/attention/attend.h"
#include "core/element_types.h"
#include "native/cpu/ops/attention/few_rows.h"
#include "native/cpu/ops/attention/many_rows.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

void Attend(const Attention& attention) {
  const int most_rows = attention.max_queries * attention.group();
  const int64_t blocks = CeilDiv(most_rows, kManyRows);
  const int64_t work = int64_t{attention.max_keys + 1} * attention.head_size *
                       Min(most_rows, kFewRows);
  const int64_t tasks = blocks * attention.kv_heads * attention.batches;
  VisitType(FloatTypes{}, attention.dtype, [&](auto type) {
    using T = decltype(type);
    ParallelForEach(tasks, work, [&](int64_t task) {
      const int64_t head_of_batch = task / blocks;
      const Sequence sequence = attention.SequenceAt(
          static_cast<int>(head_of_batch / attention.kv_heads));
      const int first_row = static_cast<int>(task % blocks) * kManyRows;
      const int rows =
          Min(kManyRows, sequence.queries * attention.group() - first_row);
      if (rows <= 0) return;
      const RowBlock block{attention, sequence,
                           static_cast<int>(head_of_batch % attention.kv_heads),
                           first_row, rows};
      rows <= kFewRows ? AttendFewRows<T>(block) : AttendManyRows<T>(block);
    });
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
