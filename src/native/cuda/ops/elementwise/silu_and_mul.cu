#include "core/views.h"
#include "infini/ops/operators/silu_and_mul.h"
#include "native/cuda/ops/elementwise/map.cuh"

namespace infini::ops::cuda {

namespace {

struct Gate {
  __device__ float operator()(float x, float y) const {
    return __fdividef(x, 1 + __expf(-x)) * y;
  }
  __device__ double operator()(double x, double y) const {
    return x / (1 + exp(-x)) * y;
  }
};

}  // namespace

void SiluAndMul(const Context& context, const SiluAndMulArgs& args) {
  const int64_t width = Extent(args.out, -1);
  VisitType(FloatAndDoubleTypes{}, args.out.dtype(), [&](auto type) {
    using T = decltype(type);
    Map<T, T, T>(context, Gate(), args.out,
                 ops::Narrow(args.input, -1, 0, width),
                 ops::Narrow(args.input, -1, width, width));
  });
}

}  // namespace infini::ops::cuda
