#include "infini/ops/operators/index_select.h"
#include "core/context.h"
#include "native/cpu/ops/indexing/gather.h"
#include "ops/checks.h"

namespace infini::ops::cpu {

void IndexSelect(const Context& /*context*/, const IndexSelectArgs& args) {
  const SliceGather gather =
      SelectSlices(args.input, args.dim, args.index, args.out);
  rules::RequireIndicesWithin("index", args.index, 0, gather.slice_count);
  RunGather(gather);
}

}  // namespace infini::ops::cpu
