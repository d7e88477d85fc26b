// Divided as kernel.cuh says, and bound by decoding.

#include "native/shared/ops/moe/wna16/moe_wna16_gemm.cuh"

#include "native/nvidia/ops/moe_tiles/aligned_product.cuh"
#include "steps.h"

namespace infini::ops::nvidia {

void MoeWna16Gemm(const Context& context, const MoeWna16GemmArgs& args) {
  if (args.input.dtype() == DataType::kFloat32)
    return shared::MoeWna16Gemm(context, args);
  shared::Run(context, FillArgs2{args.output, 0, args.output});
  VisitType(HalfTypes{}, args.input.dtype(), [&](auto type) {
    moe_tiles::MultiplyAligned<decltype(type)>(context, args.input,
                                               shared::ProductOf(args));
  });
}

}  // namespace infini::ops::nvidia
