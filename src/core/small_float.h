#ifndef INFINI_OPS_CORE_SMALL_FLOAT_H_
#define INFINI_OPS_CORE_SMALL_FLOAT_H_

// Floats narrower than 32 bits, with plain conversions that round to nearest
// even, as torch's do. Hot loops use the hardware's conversions instead.

#include <cstdint>
#include <type_traits>

#include "core/host_device.h"

namespace infini::ops {

// Without infinity (e4m3fn), the top exponent holds numbers too, only all ones
// is NaN, and overflow gives NaN.
template <int kExponentBits, int kMantissaBits, bool kHasInfinity = true>
struct SmallFloat {
  static constexpr int kSignShift = kExponentBits + kMantissaBits;
  using Bits = std::conditional_t<(kSignShift < 8), uint8_t, uint16_t>;

  SmallFloat() = default;

  INFINI_OPS_HOST_DEVICE explicit SmallFloat(float value) {
    const auto wide = BitCast<uint32_t>(value);
    const uint32_t magnitude = wide & 0x7fffffffU;
    uint32_t narrow = kNan;
    if (magnitude < kSmallestNormal && kRebias != 0) {
      // The addition rounds to the spacing of our subnormals.
      constexpr uint32_t kMagic = kSmallestNormal + (kDropped << 23);
      narrow = BitCast<uint32_t>(BitCast<float>(magnitude) +
                                 BitCast<float>(kMagic + 0)) -
               kMagic;
    } else if (magnitude <= kWideInfinity) {
      const uint32_t odd = (magnitude >> kDropped) & 1;
      const uint32_t half = (1U << (kDropped - 1)) - 1 + odd;
      narrow = Min((magnitude - kRebias + half) >> kDropped, kOverflow);
    }
    bits = static_cast<Bits>(narrow | (wide >> 31 << kSignShift));
  }

  INFINI_OPS_HOST_DEVICE explicit operator float() const {
    const uint32_t magnitude = bits & kNan;
    uint32_t wide = (magnitude << kDropped) + kRebias;
    if constexpr (kRebias != 0) {
      if (magnitude >= kOverflow) {
        wide |= kWideInfinity;
      } else if (magnitude < (1U << kMantissaBits)) {
        wide = BitCast<uint32_t>(BitCast<float>(wide + (1U << 23)) -
                                 BitCast<float>(kSmallestNormal + 0));
      }
    }
    return BitCast<float>(wide | (uint32_t{bits} >> kSignShift << 31));
  }

  Bits bits;

 private:
  static constexpr uint32_t kDropped = 23 - kMantissaBits;
  static constexpr uint32_t kRebias = (128U - (1U << (kExponentBits - 1)))
                                      << 23;
  static constexpr uint32_t kSmallestNormal = kRebias + (1U << 23);
  static constexpr uint32_t kWideInfinity = 0x7f800000U;
  static constexpr uint32_t kNan = (1U << kSignShift) - 1;
  static constexpr uint32_t kOverflow =
      kHasInfinity ? kNan >> kMantissaBits << kMantissaBits : kNan;
};

using Float16 = SmallFloat<5, 10>;
using BFloat16 = SmallFloat<8, 7>;
using Float8E4M3 = SmallFloat<4, 3, false>;
using Float8E5M2 = SmallFloat<5, 2>;

// Converts between any two element types as torch does.
template <typename To, typename From>
INFINI_OPS_HOST_DEVICE To Convert(From value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (std::is_class_v<From> || std::is_class_v<To>) {
    const auto wide = static_cast<float>(value);
    if constexpr (std::is_class_v<To>) {
      return To(wide);
    } else {
      return Convert<To>(wide);
    }
  } else if constexpr (std::is_floating_point_v<From> &&
                       std::is_integral_v<To> && !std::is_same_v<To, bool>) {
    // Through 64 bits, so that a negative or large value wraps on every device.
    return value < 0 ? static_cast<To>(static_cast<int64_t>(value))
                     : static_cast<To>(static_cast<uint64_t>(value));
  } else {
    return static_cast<To>(value);
  }
}

}  // namespace infini::ops

#endif  // INFINI_OPS_CORE_SMALL_FLOAT_H_
