#ifndef INFINI_OPS_NATIVE_CPU_SIMD_MATH_H_
#define INFINI_OPS_NATIVE_CPU_SIMD_MATH_H_

#include <initializer_list>

#include "native/cpu/simd/vec.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

// e^x, with a relative error of at most 2.5e-7. A subnormal result may be 0,
// and past x = 88.3 it may be infinite; NaN stays NaN.
INFINI_OPS_INLINE Vec Exp(Vec x) {
  x = Smaller(Splat(89), Larger(Splat(-88), x));
  // x = n ln 2 + r. Adding 1.5 * 2^23 rounds n, and leaves it in the low bits
  // with the exponent's bias on top.
  const Vec rounder = Splat(0x1.8p23F + 127);
  const Vec biased = MulAdd(x, Splat(kLog2E), rounder);
  const Vec n = biased - rounder;
  constexpr float kLn2High = 0x1.63p-1F;  // Its product with n is exact.
  constexpr auto kLn2Low = static_cast<float>(0.6931471805599453 - kLn2High);
  const Vec r = MulAdd(n, Splat(-kLn2Low), MulAdd(n, Splat(-kLn2High), x));
  // The quintic of least relative error for |r| <= ln 2 / 2.
  Vec series = Splat(0.00829030667F);
#pragma GCC unroll 8
  for (const float term :
       {0.0418979749F, 0.166676372F, 0.499991506F, 0.999999702F, 1.0F}) {
    series = MulAdd(series, r, Splat(term));
  }
  return series * BitCast<Vec>(BitCast<BitsVec>(biased) << 23);
}

// With a relative error of at most 6e-7.
INFINI_OPS_INLINE Vec Tanh(Vec x) {
  // Near 0 the quotient cancels, and the series is exact enough.
  const Vec square = x * x;
  Vec series = Splat(62.0F / 2835);
#pragma GCC unroll 8
  for (const float term : {-17.0F / 315, 2.0F / 15, -1.0F / 3, 1.0F}) {
    series = MulAdd(series, square, Splat(term));
  }
  return Abs(x) < 0.3F ? series * x : 1.0F - 2.0F / (Exp(x + x) + 1.0F);
}

// numerator / (1 + e^-x).
INFINI_OPS_INLINE Vec Logistic(Vec numerator, Vec x) {
  return numerator / (1.0F + Exp(-x));
}

// ln(1 + e^x).
INFINI_OPS_INLINE Vec Softplus(Vec x) {
  // ln(1 + y) is 2 atanh(s), and s is at most a third.
  const Vec y = Exp(-Abs(x));
  const Vec s = y / (2.0F + y);
  Vec series = Splat(2.0F / 13);
#pragma GCC unroll 8
  for (const float odd : {11.0F, 9.0F, 7.0F, 5.0F, 3.0F, 1.0F})
    series = MulAdd(series, s * s, Splat(2 / odd));
  return MulAdd(series, s, Larger(x, Vec{}));
}

// The share of the normal distribution below x, to within 3e-7.
INFINI_OPS_INLINE Vec NormalDistribution(Vec x) {
  // The tail over the density is nearly a polynomial in t.
  const Vec t = 1.0F / MulAdd(Abs(x), Splat(0.25F), Splat(1));
  Vec series = Splat(0.0257235449F);
#pragma GCC unroll 8
  for (const float term :
       {-0.152809352F, 0.296121418F, -0.20578225F, 0.201757312F, 0.0329284295F,
        0.103746526F, 0.098516874F, 0.0997974798F}) {
    series = MulAdd(series, t, Splat(term));
  }
  const Vec tail = series * t * Exp(x * x * -0.5F);
  return x < 0 ? tail : 1.0F - tail;
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_SIMD_MATH_H_
