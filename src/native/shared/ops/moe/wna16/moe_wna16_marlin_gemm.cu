#include "native/shared/ops/moe/wna16/moe_wna16_marlin_gemm.cuh"

namespace infini::ops::shared {

void MoeWna16MarlinGemm(const Context& context,
                        const MoeWna16MarlinGemmArgs& args) {
  MultiplyAligned(context, ProductOf(args));
}

}  // namespace infini::ops::shared
