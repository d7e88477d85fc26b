#ifndef INFINI_OPS_OPS_ATTENTION_SOUNDNESS_H_
#define INFINI_OPS_OPS_ATTENTION_SOUNDNESS_H_

// The kernels compute in float, and hide a key from a row by a weight of 0,
// which hides no NaN or infinity in its value. So each checks that a row is
// sound before storing it, and redoes it alone if not. Ordinary rows are sound.

#include "core/host_device.h"

namespace infini::ops {

// Past this, float cannot tell apart scores that are less than 1 apart.
inline constexpr float kLargestSoundScore = 0x1p24F;
// Of weighted values. Such sums can still be merged without overflow.
inline constexpr float kLargestSoundSum = 0x1p100F;

inline constexpr float kNaN = __builtin_nanf("");

// What a row is redone in. Some portable GPUs have no double.
#if defined(INFINI_OPS_ON_GPU) && !defined(INFINI_OPS_WITH_NVIDIA)
using WidestFloat = float;
#else
using WidestFloat = double;
#endif

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_ATTENTION_SOUNDNESS_H_
