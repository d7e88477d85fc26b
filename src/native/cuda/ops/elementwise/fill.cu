#include "infini/ops/operators/fill.h"
#include "native/cuda/ops/elementwise/cast_tensor.h"
#include "native/cuda/ops/elementwise/map.cuh"
#include "native/cuda/scratch.h"
#include "ops/elementwise/fill.h"

namespace infini::ops::cuda {

namespace {

// `Map` wants an input. Its loads, being unused, are compiled away.
template <typename T>
struct Constant {
  __device__ T operator()(T /*input*/) const {
    return on_device != nullptr ? *on_device : value;
  }

  T value;
  const T* on_device;
};

void FillWith(const Context& context, uint64_t bits, const void* on_device,
              const Tensor& out) {
  VisitBits(out.dtype(), [&](auto type) {
    using T = decltype(type);
    Map<T, T>(
        context,
        Constant<T>{static_cast<T>(bits), static_cast<const T*>(on_device)},
        out, out);
  });
}

}  // namespace

void Fill(const Context& context, const FillArgs& args) {
  const DataType dtype = args.out.dtype();
  if (args.value.device() != context.device)
    return FillWith(context, BitsOf(args.value, dtype), nullptr, args.out);
  Scratch scratch(context);
  const Tensor value(scratch.Take<uint64_t>(1), Tensor::Shape(), dtype,
                     context.device);
  CastTensor(context, args.value, value);
  FillWith(context, 0, value.data(), args.out);
}

void Fill(const Context& context, const FillArgs2& args) {
  FillWith(context, BitsOf(args.value, args.out.dtype()), nullptr, args.out);
}

}  // namespace infini::ops::cuda
