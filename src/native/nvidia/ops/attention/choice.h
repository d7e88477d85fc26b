// Which kernel serves an attention call.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_CHOICE_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_CHOICE_H_

#include "native/nvidia/gpu.h"
#include "ops/attention/attention.h"

namespace infini::ops::nvidia {

// Of one KV head: its queries times their GQA group. They fill Hopper's one
// decode tile, and with more, sm_80's tiles of 16 would read keys too often.
inline constexpr int kMostDecodeRows = 64;

enum class AttentionFamily { kHopper, kSm80, kPortable };

struct AttentionKernelChoice {
  AttentionFamily family;
  bool is_decode;  // Split-K over few rows. Else tiles of many rows.
};

AttentionKernelChoice ChooseAttentionKernel(Gpu gpu,
                                            const Attention& attention);

const char* NameOf(AttentionKernelChoice kernel);

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_CHOICE_H_
