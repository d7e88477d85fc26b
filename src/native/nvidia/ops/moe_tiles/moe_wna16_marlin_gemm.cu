// Divided as kernel.cuh says, and bound by decoding.

#include "native/shared/ops/moe/wna16/moe_wna16_marlin_gemm.cuh"

#include "native/nvidia/ops/moe_tiles/aligned_product.cuh"

namespace infini::ops::nvidia {

void MoeWna16MarlinGemm(const Context& context,
                        const MoeWna16MarlinGemmArgs& args) {
  VisitType(TypeList<Float16, BFloat16, int8_t>{}, args.a.dtype(),
            [&](auto type) {
              moe_tiles::MultiplyAligned<decltype(type)>(
                  context, args.a, shared::ProductOf(args));
            });
}

}  // namespace infini::ops::nvidia
