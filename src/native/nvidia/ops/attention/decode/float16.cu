#include "native/nvidia/ops/attention/decode/launch.cuh"

namespace infini::ops::nvidia::decode {

template void Attend<Float16, Float16>(const Context&, const Attention&,
                                       const Sharing&, cuda::WriteSet);
template void Attend<Float16, Float8E4M3>(const Context&, const Attention&,
                                          const Sharing&, cuda::WriteSet);
template void Attend<Float16, Float8E5M2>(const Context&, const Attention&,
                                          const Sharing&, cuda::WriteSet);

}  // namespace infini::ops::nvidia::decode
