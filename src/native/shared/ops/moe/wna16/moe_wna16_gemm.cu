#include "native/shared/ops/moe/wna16/moe_wna16_gemm.cuh"
#include "steps.h"

namespace infini::ops::shared {

void MoeWna16Gemm(const Context& context, const MoeWna16GemmArgs& args) {
  Run(context, FillArgs2{args.output, 0, args.output});
  MultiplyAligned(context, ProductOf(args));
}

}  // namespace infini::ops::shared
