// Between float types there is a packed kernel for each pair. The many other
// pairs share a kernel for each output type, which looks at the input's dtype.

#include "core/views.h"
#include "native/cuda/ops/elementwise/cast_tensor.h"
#include "native/cuda/ops/elementwise/map.cuh"

namespace infini::ops::cuda {

namespace {

template <typename To>
__global__ void ConvertKernel(const LoopNest<2> nest, To* out,
                              AnyVector<To, AllTypes> input) {
  AwaitEarlierKernels();
  if (ThreadIndex() >= nest.count) return;
  const Offsets<2> offsets = nest.At(ThreadIndex());
  out[offsets[0]] = input.AtOffset(offsets[1]);
}

}  // namespace

void CastTensor(const Context& context, const Tensor& input,
                const Tensor& out) {
  if (Contains(FloatTypes{}, input.dtype()) &&
      Contains(FloatTypes{}, out.dtype())) {
    return VisitType(FloatTypes{}, out.dtype(), [&](auto to) {
      VisitType(FloatTypes{}, input.dtype(), [&](auto from) {
        Map<decltype(to), decltype(from)>(context, Identity(), out, input);
      });
    });
  }
  // Refuses a float64 input on a GPU that has no double.
  VisitType(AllTypes{}, input.dtype(), [](auto) {});
  VisitType(AllTypes{}, out.dtype(), [&](auto to) {
    using To = decltype(to);
    Launch<ConvertKernel<To>>(context, ThreadsFor(Numel(out)),
                              ElementsOf(out, input), out.data<To>(),
                              AnyVector<To, AllTypes>(input));
  });
}

}  // namespace infini::ops::cuda
