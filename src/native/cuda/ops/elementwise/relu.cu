#include "core/overlap.h"
#include "core/views.h"
#include "infini/ops/operators/relu.h"
#include "native/cuda/ops/elementwise/activate.cuh"
#include "native/cuda/ops/elementwise/copy_tensor.h"
#include "native/cuda/scratch.h"

namespace infini::ops::cuda {

namespace {

// -0 becomes 0, as it does in torch on a GPU.
struct Rectify {
  template <typename T>
  __device__ T operator()(T x) const {
    return x <= T{} ? T{} : x;
  }
};

}  // namespace

void Relu(const Context& context, const ReluArgs& args) {
  Scratch scratch(context);
  Tensor input = args.input;
  if (OverlapsAskew(args.input, args.out)) {
    input = ContiguousLike(
        input, scratch.Take<char>(input.numel() * input.element_size()));
    CopyTensor(context, args.input, input);
  }
  VisitType(ReluTypes{}, input.dtype(), [&](auto type) {
    Map<decltype(type), decltype(type)>(context, Rectify(), args.out, input);
  });
}

}  // namespace infini::ops::cuda
