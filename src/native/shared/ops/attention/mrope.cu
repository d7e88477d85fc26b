// Each token's angles are gathered once, for `rotary_embedding` to turn all its
// heads by.

#include "infini/ops/operators/mrope.h"
#include "native/shared/ops/attention/token_angles.cuh"
#include "ops/checks.h"
#include "steps.h"

namespace infini::ops::shared {

namespace {

// How many pairs each axis has, and in which order.
struct Sections {
  int64_t time;
  int64_t height;
  int64_t width;
  bool are_interleaved;
};

struct Place {
  INFINI_OPS_HOST_DEVICE int64_t operator()(int64_t pair) const {
    if (sections.are_interleaved) {
      if (pair % 3 == 1 && pair < 3 * sections.height) return height;
      return pair % 3 == 2 && pair < 3 * sections.width ? width : time;
    }
    if (pair < sections.time) return time;
    return pair < sections.time + sections.height ? height : width;
  }

  Sections sections;
  int64_t time;
  int64_t height;
  int64_t width;
};

struct PlaceOfToken {
  INFINI_OPS_HOST_DEVICE Place operator()(int64_t token) const {
    return {sections, positions(0, token), positions(1, token),
            positions(2, token)};
  }

  Sections sections;
  Integers<2> positions;
};

}  // namespace

void Mrope(const Context& context, const MropeArgs& args) {
  if (context.device.type() == Device::Type::kCpu)
    rules::RequireIndicesWithin("p", args.p, 0, Extent(args.cos, 0));
  const size_t tokens = args.q.size(0);
  Temporaries temporaries(context);
  const TokenAngles angles =
      GatherAngles(temporaries, {tokens}, args.cos, args.sin,
                   PlaceOfToken{{args.st, args.sh, args.sw, args.interleaved},
                                Expand(args.p, {3, tokens})});
  const Context steps = temporaries.context();
  const auto copy = [&](const Tensor& from, const Tensor& to) {
    if (to.numel() > 0 && from.data() != to.data())
      Run(steps, CopyArgs{from, false, to});
  };
  copy(args.q, args.qo);
  copy(args.k, args.ko);
  Run(steps, RotaryEmbeddingArgs{angles.positions, args.qo, args.ko,
                                 angles.table, args.head, true, 0, false});
}

}  // namespace infini::ops::shared
