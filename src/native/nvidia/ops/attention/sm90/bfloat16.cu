#include "native/nvidia/ops/attention/sm90/launch.cuh"

namespace infini::ops::nvidia::sm90 {

template void Attend<BFloat16, false>(const Context&, const Attention&,
                                      const Pass&, const Sharing&,
                                      cuda::Scratch&, cuda::WriteSet);

}  // namespace infini::ops::nvidia::sm90
