#include "infini/ops/operators/cat.h"

#include "core/views.h"
#include "steps.h"

namespace infini::ops::shared {

void Cat(const Context& context, const CatArgs& args) {
  int64_t first = 0;
  for (const Tensor& tensor : args.tensors) {
    if (tensor.numel() == 0) continue;
    const int64_t length = Extent(tensor, args.dim);
    Run(context,
        CopyArgs{tensor, false, Narrow(args.out, args.dim, first, length)});
    first += length;
  }
}

}  // namespace infini::ops::shared
