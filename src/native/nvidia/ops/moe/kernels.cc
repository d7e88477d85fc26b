#include "native/nvidia/ops/moe/kernels.h"

namespace infini::ops::nvidia {

void MultiplyExperts(const Context& context, ExpertKernel kernel,
                     const ExpertCall& call) {
  const bool is_packed = call.problem.weights.is_packed;
  if (kernel == ExpertKernel::kThin) {
    is_packed ? thin::MultiplyPackedExperts(context, call)
              : thin::MultiplyPlainExperts(context, call);
  } else if constexpr (kHasHopperKernels) {
    VisitType(HalfTypes{}, call.out.dtype(), [&](auto type) {
      using T = decltype(type);
      is_packed ? sm90::MultiplyPackedExperts<T>(context, call)
                : sm90::MultiplyPlainExperts<T>(context, call);
    });
  }
}

}  // namespace infini::ops::nvidia
