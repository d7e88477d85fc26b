#include "native/nvidia/ops/attention/sm80/launch.cuh"

namespace infini::ops::nvidia::sm80 {

template void Attend<BFloat16, BFloat16>(const Context&, const Attention&, bool,
                                         cuda::WriteSet);
template void Attend<BFloat16, Float8E4M3>(const Context&, const Attention&,
                                           bool, cuda::WriteSet);
template void Attend<BFloat16, Float8E5M2>(const Context&, const Attention&,
                                           bool, cuda::WriteSet);

}  // namespace infini::ops::nvidia::sm80
