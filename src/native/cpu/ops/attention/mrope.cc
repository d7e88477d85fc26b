// Each token's angles are gathered once, for `rotary_embedding` to turn all its
// heads by.

#include "infini/ops/operators/mrope.h"
#include "native/shared/ops/attention/token_angles.cuh"
#include "ops/attention/mrope_place.h"
#include "ops/checks.h"
#include "steps.h"

namespace infini::ops::cpu {

namespace {

struct PlaceOfToken {
  MropePlace operator()(int64_t token) const {
    return {sections, positions(0, token), positions(1, token),
            positions(2, token)};
  }

  MropeSections sections;
  shared::Integers<2> positions;
};

}  // namespace

void Mrope(const Context& context, const MropeArgs& args) {
  rules::RequireIndicesWithin("p", args.p, 0, Extent(args.cos, 0));
  const size_t tokens = args.q.size(0);
  shared::Temporaries temporaries(context);
  const shared::TokenAngles angles = GatherAngles(
      temporaries, {tokens}, args.cos, args.sin,
      PlaceOfToken{MropeSections::Of(args), Expand(args.p, {3, tokens})});
  const Context steps = temporaries.context();
  const auto copy = [&](const Tensor& from, const Tensor& to) {
    if (to.numel() > 0 && from.data() != to.data())
      shared::Run(steps, CopyArgs{from, false, to});
  };
  copy(args.q, args.qo);
  copy(args.k, args.ko);
  shared::Run(steps,
              RotaryEmbeddingArgs{angles.positions, args.qo, args.ko,
                                  angles.table, args.head, true, 0, false});
}

}  // namespace infini::ops::cpu
