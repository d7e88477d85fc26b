// A copy, and then `rotary_embedding` in place, with a table that is gathered
// for these tokens.

#include "infini/ops/operators/rotary_embedding_infinilm.h"
#include "native/shared/ops/attention/token_angles.cuh"
#include "steps.h"

namespace infini::ops::shared {

namespace {

struct SameForEachPair {
  INFINI_OPS_HOST_DEVICE int64_t operator()(int64_t /*pair*/) const {
    return position;
  }

  int64_t position;
};

struct PositionOfToken {
  INFINI_OPS_HOST_DEVICE SameForEachPair operator()(int64_t token) const {
    return {positions(token / length, token % length)};
  }

  Integers<2> positions;
  int64_t length;
};

}  // namespace

void RotaryEmbeddingInfinilm(const Context& context,
                             const RotaryEmbeddingInfinilmArgs& args) {
  const Tensor out = args.out.ndim() == 3 ? Unsqueeze(args.out, 0) : args.out;
  const Tensor positions = Expand(args.pos_ids, LeadingShape(out, 2));
  const PositionOfToken position_of{positions, Extent(out, 1)};
  const int64_t rows = Extent(args.cos_table, 0);
  for (int64_t token = 0;
       token < Numel(positions) && context.device.type() == Device::Type::kCpu;
       ++token) {
    const int64_t position = position_of(token).position;
    Require(InRange(position, rows), "`pos_ids` must be from 0 to ", rows - 1,
            ", got ", position);
  }
  Temporaries temporaries(context);
  const TokenAngles angles =
      GatherAngles(temporaries, positions.shape(), args.cos_table,
                   args.sin_table, position_of);
  const Context steps = temporaries.context();
  Run(steps, CopyArgs{args.input, false, out});
  Run(steps,
      RotaryEmbeddingArgs{angles.positions, out, std::nullopt, angles.table,
                          Extent(out, 3), !args.is_neox, 0, false});
}

}  // namespace infini::ops::shared
