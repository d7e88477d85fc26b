// Gathers a table with a row for each token, as `rotary_embedding` takes it.

#include "core/views.h"
#include "infini/ops/operators/rotary_embedding_infinilm.h"
#include "native/shared/for_each.cuh"
#include "native/shared/strided.h"
#include "native/shared/temporaries.h"
#include "steps.h"

namespace infini::ops::shared {

namespace {

// A position out of range leaves its token as it is.
struct GatherRow {
  INFINI_OPS_HOST_DEVICE int64_t PositionOf(int64_t token) const {
    return positions(token / length, token % length);
  }

  INFINI_OPS_HOST_DEVICE void operator()(int64_t token) const {
    const int64_t position = PositionOf(token);
    const bool exists = InRange(position, rows);
    for (int64_t i = team::Lane(); i < pairs; i += team::kSize) {
      table[token * 2 * pairs + i] = exists ? cosines(position, i) : 1;
      table[token * 2 * pairs + pairs + i] = exists ? sines(position, i) : 0;
    }
    if (team::Lane() == 0) tokens[token] = token;
  }

  Integers<2> positions;
  Floats<2> cosines;
  Floats<2> sines;
  int64_t length;
  int64_t rows;
  int64_t pairs;
  float* table;
  int64_t* tokens;
};

}  // namespace

void RotaryEmbeddingInfinilm(const Context& context,
                             const RotaryEmbeddingInfinilmArgs& args) {
  const Tensor out = args.out.ndim() == 3 ? Unsqueeze(args.out, 0) : args.out;
  const int64_t head_size = Extent(out, 3);
  Temporaries temporaries(context);
  const Tensor tokens =
      temporaries.Take(LeadingShape(out, 2), DataType::kInt64);
  const Tensor table =
      temporaries.Take({Numel(tokens), head_size}, DataType::kFloat32);
  const Context steps = temporaries.context();
  const GatherRow task{Expand(args.pos_ids, tokens.shape()),
                       args.cos_table,
                       args.sin_table,
                       Extent(out, 1),
                       Extent(args.cos_table, 0),
                       head_size / 2,
                       table.data<float>(),
                       tokens.data<int64_t>()};
  for (int64_t token = 0;
       token < Numel(tokens) && context.device.type() == Device::Type::kCpu;
       ++token) {
    Require(InRange(task.PositionOf(token), task.rows),
            "`pos_ids` must be from 0 to ", task.rows - 1, ", got ",
            task.PositionOf(token));
  }
  ForEachRow(steps, Numel(tokens), head_size, task);
  Run(steps, CopyArgs{args.input, false, out});
  Run(steps, RotaryEmbeddingArgs{tokens, out, std::nullopt, table, head_size,
                                 !args.is_neox, 0, false});
}

}  // namespace infini::ops::shared
