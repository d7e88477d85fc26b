// Which kernels serve an attention call.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_CHOICE_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_CHOICE_H_

#include "native/nvidia/gpu.h"
#include "native/nvidia/ops/attention/cluster/attend.h"
#include "ops/attention/attention.h"

namespace infini::ops::nvidia {

// For sequences of many rows.
enum class PrefillKernel {
  kNone,
  kSm80,
  kHopper,
  kHopperGeneral,
  kHopperSplit,  // The general one, with its keys split.
};

// For those of few. All may split their keys.
enum class DecodeKernel { kNone, kGqa, kLatent, kCluster };

// With neither, the portable kernel takes the call. With both, each finds its
// own sequences on the device.
struct AttentionKernels {
  PrefillKernel prefill = PrefillKernel::kNone;
  DecodeKernel decode = DecodeKernel::kNone;
  cluster::Team team = {};
};

AttentionKernels ChooseAttentionKernels(Gpu gpu, const Attention& attention);

const char* NameOf(PrefillKernel kernel);
const char* NameOf(DecodeKernel kernel);

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_CHOICE_H_
