#include "native/nvidia/product/sm90/plain.cuh"

#include "native/nvidia/ops/moe/sm90/multiply.cuh"
#include "native/nvidia/product/sm90/transposed.cuh"

namespace infini::ops::nvidia::sm90 {

template <typename T>
void MultiplyPlainExperts(const Context& context, const ExpertCall& call) {
  IsTransposed(call.problem.weights)
      ? MultiplyExpertsAs<Transposed<T>>(context, call)
      : MultiplyExpertsAs<Plain<T>>(context, call);
}

template void MultiplyPlainExperts<Float16>(const Context&, const ExpertCall&);
template void MultiplyPlainExperts<BFloat16>(const Context&, const ExpertCall&);

}  // namespace infini::ops::nvidia::sm90
