// How likely a token is, beside the best. It is made of operations that IEEE
// 754 defines to the last bit, which `exp2` is not, so all devices agree.

#ifndef INFINI_OPS_OPS_SAMPLING_ODDS_H_
#define INFINI_OPS_OPS_SAMPLING_ODDS_H_

#include <cfloat>
#include <cmath>
#include <cstdint>

#include "core/host_device.h"

namespace infini::ops {

// The float below 2^32, so that every mass fits a word.
inline constexpr float kBestOdds = 0x1p32F - 0x1p8F;

// Within [0, 1], where NaN is 0.
INFINI_OPS_HOST_DEVICE float Saturate(float x) {
#ifdef __CUDA_ARCH__
  return __saturatef(x);  // It joins the instruction before it.
#else
  return x > 0 ? Min(x, 1.0F) : 0;
#endif
}

// kBestOdds * 2^((logit - best) * sharpness), with a relative error of at most
// 1.6e-7 in the power. Equal infinities tie.
INFINI_OPS_HOST_DEVICE float OddsOf(float logit, float best, float sharpness) {
  constexpr float kOctaves = 128;  // Of the range that `depth` spans.
  const float gap = fmaf(logit, -1 / kOctaves, best / kOctaves);
  // Even at an infinite temperature, -inf is far down.
  const float depth = Saturate(gap * (sharpness + FLT_TRUE_MIN));
  // Adding 1.5 * 2^23 rounds the power, and leaves it in the low bits.
  constexpr float kRounder = 0x1.8p23F;
  const float whole = fmaf(depth, -kOctaves, kRounder);
  const float rest = fmaf(depth, -kOctaves, kRounder - whole);
  // The quintic of least relative error for |rest| <= 1 / 2.
  float series = 0.0013264726F * 0x1p32F;
  series = fmaf(series, rest, 0.009671512F * 0x1p32F);
  series = fmaf(series, rest, 0.055507336F * 0x1p32F);
  series = fmaf(series, rest, 0.24022241F * 0x1p32F);
  series = fmaf(series, rest, 0.69314694F * 0x1p32F);
  series = fmaf(series, rest, kBestOdds);
  return BitCast<float>(BitCast<uint32_t>(series) +
                        (BitCast<uint32_t>(whole) << 23));
}

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_SAMPLING_ODDS_H_
