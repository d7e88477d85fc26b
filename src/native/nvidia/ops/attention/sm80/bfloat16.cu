#include "native/nvidia/ops/attention/sm80/kernel.cuh"

namespace infini::ops::nvidia::sm80 {

template void Attend<BFloat16>(const Context&, const Attention&, const Pass&,
                               cuda::WriteSet);

}  // namespace infini::ops::nvidia::sm80
