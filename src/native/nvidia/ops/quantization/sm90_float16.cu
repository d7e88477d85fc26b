#include "native/nvidia/ops/quantization/sm90.cuh"

namespace infini::ops::nvidia::sm90 {

template void MultiplyPacked<Float16>(const Context&, const LinearProblem&,
                                      const PackedTiles&, const PackedChoice&);

}  // namespace infini::ops::nvidia::sm90
