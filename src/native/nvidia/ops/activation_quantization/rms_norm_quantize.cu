// The norm runs on the row in the quantizer's registers. kernel.cuh says how
// the work is divided, and what bounds it.

#include "infini/ops/operators/rms_norm_quantize.h"
#include "native/nvidia/ops/activation_quantization/kernel.cuh"
#include "native/shared/ops/activation_quantization/quantize.h"

namespace infini::ops::nvidia {

namespace {

// The team must be half that of `rms_norm`, which has two packs for each
// thread.
bool HasHalfTeam(const RmsNormQuantizeArgs& args) {
  const int64_t width = Extent(args.input, -1);
  const int64_t group = args.group_size < width ? args.group_size : 0;
  return width > 2 * Max<int64_t>(group, quantization::kPackSize) &&
         width <= 2 * quantization::kMostThreads * quantization::kPackSize;
}

bool FitsOneKernel(const RmsNormQuantizeArgs& args,
                   const Quantizer& quantizer) {
  using Rows = quantization::Rows<uint4>;
  return quantization::Fits(args, quantizer) &&
         !quantizer.needs_whole_input() && HasHalfTeam(args) &&
         args.weight.dtype() == args.input.dtype() && Rows::Take(args.weight) &&
         (!args.residual || Rows::Take(*args.residual));
}

template <typename T, bool kAdds>
void Launch(const Context& context, const RmsNormQuantizeArgs& args,
            const Quantizer& quantizer) {
  const Tensor& residual = kAdds ? *args.residual : args.input;
  const quantization::Normed<T, kAdds> source{
      args.input, residual, args.weight,
      1 / static_cast<float>(args.input.size(-1)), args.eps};
  quantization::Launch(context, args, quantizer, source, /*has_even_team=*/true,
                       kAdds ? &residual : nullptr);
}

}  // namespace

void RmsNormQuantize(const Context& context, const RmsNormQuantizeArgs& args) {
  const Quantizer quantizer(args);
  if (!FitsOneKernel(args, quantizer))
    return shared::RmsNormQuantize(context, args);
  VisitType(HalfTypes{}, args.input.dtype(), [&](auto type) {
    using T = decltype(type);
    args.residual ? Launch<T, true>(context, args, quantizer)
                  : Launch<T, false>(context, args, quantizer);
  });
}

}  // namespace infini::ops::nvidia
