#ifndef INFINI_OPS_CORE_FLOAT64_H_
#define INFINI_OPS_CORE_FLOAT64_H_

// A `double` as it is stored, converted with integer arithmetic, so that a GPU
// without double precision can read float64 parameters.

#include <cstdint>

#include "core/host_device.h"

namespace infini::ops {

struct Float64 {
  static constexpr int kMantissaBits = 52;
  static constexpr int kBias = 1023;

  Float64() = default;

  INFINI_OPS_HOST_DEVICE explicit Float64(float value) {
    const bool is_subnormal = (BitCast<uint32_t>(value) & kNarrowInfinity) == 0;
    const auto narrow =
        BitCast<uint32_t>(is_subnormal ? value * 0x1p32F : value);
    const uint64_t magnitude = narrow & 0x7fffffffU;
    const uint64_t rebias = magnitude == 0                 ? 0
                            : magnitude >= kNarrowInfinity ? 2 * kRebias
                            : is_subnormal                 ? kRebias - 32
                                                           : kRebias;
    bits = (uint64_t{narrow} >> 31 << 63) + (magnitude << kDropped) +
           (rebias << kMantissaBits);
  }

  // Rounds to nearest even.
  INFINI_OPS_HOST_DEVICE explicit operator float() const {
    uint64_t narrow = kNarrowInfinity | 1U << 22;
    if (bits << 1 <= kInfinityBits << 1) {
      const int biased = exponent() - kRebias;
      const int dropped = kDropped + Clamp(1 - biased, 0, 63 - kDropped);
      const uint64_t odd = (significand() >> dropped) & 1;
      const uint64_t half = (uint64_t{1} << (dropped - 1)) - 1 + odd;
      // The significand's leading bit adds the last 1 to the exponent.
      narrow = Min<uint64_t>((static_cast<uint64_t>(Max(biased - 1, 0)) << 23) +
                                 ((significand() + half) >> dropped),
                             kNarrowInfinity);
    }
    return BitCast<float>(static_cast<uint32_t>(narrow | bits >> 63 << 31));
  }

  INFINI_OPS_HOST_DEVICE bool operator==(Float64 other) const {
    return bits == other.bits;
  }

  // Whether it is above 0 and below 1.
  INFINI_OPS_HOST_DEVICE bool is_fraction() const {
    return bits != 0 && bits >> kMantissaBits < kBias;
  }

  INFINI_OPS_HOST_DEVICE int exponent() const {
    return static_cast<int>(bits << 1 >> (kMantissaBits + 1));
  }

  // With the leading bit of a normal number.
  INFINI_OPS_HOST_DEVICE uint64_t significand() const {
    constexpr uint64_t kLeading = uint64_t{1} << kMantissaBits;
    return (bits & (kLeading - 1)) | kLeading;
  }

  uint64_t bits;

 private:
  static constexpr int kDropped = kMantissaBits - 23;
  static constexpr int kRebias = kBias - 127;
  static constexpr uint32_t kNarrowInfinity = 0x7f800000U;
  static constexpr uint64_t kInfinityBits = uint64_t{0x7ff} << kMantissaBits;
};

}  // namespace infini::ops

#endif  // INFINI_OPS_CORE_FLOAT64_H_
