#include "infini/ops/operators/add.h"
#include "native/cuda/ops/elementwise/map.cuh"
#include "ops/elementwise/arithmetic.h"

namespace infini::ops::cuda {

namespace {

template <typename T>
struct AddScaled {
  __device__ T operator()(T a, T b) const { return ScaledSum(a, b, alpha); }

  T alpha;
};

}  // namespace

void Add(const Context& context, const AddArgs& args) {
  VisitType(ArithmeticTypes{}, args.out.dtype(), [&](auto type) {
    using T = decltype(type);
    using Wide = ComputeType<T>;
    Map<T, T, T>(context, AddScaled<Wide>{ConvertScalar<Wide>(args.alpha)},
                 args.out, args.input, args.other);
  });
}

}  // namespace infini::ops::cuda
