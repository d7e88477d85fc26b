#include "infini/ops/operators/mul_scalar.h"
#include "native/cuda/ops/elementwise/map.cuh"

namespace infini::ops::cuda {

namespace {

template <typename T>
struct TimesAlpha {
  __device__ T operator()(T x) const { return x * alpha; }

  T alpha;
};

}  // namespace

void MulScalar(const Context& context, const MulScalarArgs& args) {
  VisitType(FloatAndDoubleTypes{}, args.out.dtype(), [&](auto type) {
    using T = decltype(type);
    using Wide = ComputeType<T>;
    Map<T, T>(context, TimesAlpha<Wide>{static_cast<Wide>(args.alpha)},
              args.out, args.input);
  });
}

}  // namespace infini::ops::cuda
