#include "infini/ops/operators/mul.h"
#include "native/cuda/ops/elementwise/map.cuh"
#include "ops/elementwise/arithmetic.h"

namespace infini::ops::cuda {

namespace {

struct Times {
  template <typename T>
  __device__ T operator()(T a, T b) const {
    return Product(a, b);
  }
};

}  // namespace

void Mul(const Context& context, const MulArgs& args) {
  VisitType(ArithmeticTypes{}, args.out.dtype(), [&](auto type) {
    using T = decltype(type);
    Map<T, T, T>(context, Times(), args.out,
                 Expand(args.input, args.out.shape()),
                 Expand(args.other, args.out.shape()));
  });
}

}  // namespace infini::ops::cuda
