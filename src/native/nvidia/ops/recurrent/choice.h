// Which kernel serves the gated delta rule.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_RECURRENT_CHOICE_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_RECURRENT_CHOICE_H_

#include "infini/ops/operators/chunk_gated_delta_rule.h"
#include "native/nvidia/gpu.h"

namespace infini::ops::nvidia {

enum class DeltaKernel : uint8_t { kRecurrence, kChunked };

DeltaKernel ChooseDeltaKernel(Gpu gpu, const ChunkGatedDeltaRuleArgs& args);

const char* NameOf(DeltaKernel kernel);

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_RECURRENT_CHOICE_H_
