#include "native/nvidia/ops/attention/sm90/launch.cuh"

namespace infini::ops::nvidia::sm90 {

template void Attend<BFloat16>(const Context&, const Attention&, bool,
                               cuda::WriteSet);

}  // namespace infini::ops::nvidia::sm90
