// Divided as kernel.cuh says, and bound by memory. A dynamic scale for the
// whole tensor first takes a pass for each row's largest magnitude, and one
// block to compare those.

#include "native/nvidia/ops/activation_quantization/kernel.cuh"
#include "native/shared/ops/activation_quantization/quantize.h"

namespace infini::ops::nvidia {

namespace {

__global__ void __launch_bounds__(1024)
    TensorScaleKernel(const __grid_constant__ Quantizer quantizer,
                      const unsigned* row_largest) {
  cuda::AwaitEarlierKernels();
  unsigned largest = 0;
  for (int64_t row = threadIdx.x; row < quantizer.rows(); row += blockDim.x)
    largest = Max(largest, row_largest[row]);
  largest = cuda::ReduceTeam(largest, cuda::Larger());
  if (threadIdx.x == 0) quantizer.SetTensorScale(BitCast<float>(largest));
}

template <typename Source>
void ChooseTensorScale(const Context& context, const QuantizeArgs& args,
                       const Quantizer& quantizer, const Source& source) {
  shared::Temporaries temporaries(context);
  const Tensor largest =
      temporaries.Take({quantizer.rows()}, DataType::kFloat32);
  quantization::Launch(context, args, quantizer, source,
                       /*has_even_team=*/false, nullptr, &largest);
  cuda::Launch<TensorScaleKernel>(context, {1, 1024}, quantizer,
                                  static_cast<unsigned*>(largest.data()));
}

}  // namespace

void Quantize(const Context& context, const QuantizeArgs& args) {
  const Quantizer quantizer(args);
  if (!quantization::Fits(args, quantizer))
    return shared::Quantize(context, args);
  VisitType(HalfTypes{}, args.input.dtype(), [&](auto type) {
    using T = decltype(type);
    const quantization::Plain<T> source{args.input};
    if (quantizer.needs_whole_input())
      ChooseTensorScale(context, args, quantizer, source);
    quantization::Launch(context, args, quantizer, source);
  });
}

}  // namespace infini::ops::nvidia
