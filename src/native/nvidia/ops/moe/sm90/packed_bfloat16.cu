#include "native/nvidia/ops/moe/sm90/packed.cuh"

namespace infini::ops::nvidia::sm90 {

template void MultiplyPackedExperts<BFloat16>(const Context&,
                                              const ExpertCall&);

}  // namespace infini::ops::nvidia::sm90
