#include "infini/ops/operators/index_select.h"
#include "native/cuda/ops/indexing/gather.h"

namespace infini::ops::cuda {

void IndexSelect(const Context& context, const IndexSelectArgs& args) {
  RunGather(context, SelectSlices(args.input, args.dim, args.index, args.out));
}

}  // namespace infini::ops::cuda
