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
    Map<T, T, T>(context, Times(), args.out, args.input, args.other);
  });
}

}  // namespace infini::ops::cuda
