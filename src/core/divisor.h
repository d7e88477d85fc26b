#ifndef INFINI_OPS_CORE_DIVISOR_H_
#define INFINI_OPS_CORE_DIVISOR_H_

#include <cstdint>

#include "core/host_device.h"

namespace infini::ops {

// Divides numbers below 2^31 by a multiplication, since GPUs divide slowly.
class Divisor {
 public:
  // Its quotients are all 0.
  Divisor() = default;

  explicit Divisor(uint32_t divisor)
      : shift_(62 - __builtin_clz(2 * divisor - 1)),
        reciprocal_(
            static_cast<uint32_t>(CeilDiv(uint64_t{1} << shift_, divisor))) {}

  INFINI_OPS_HOST_DEVICE int Divide(uint32_t number) const {
    return static_cast<int>(uint64_t{number} * reciprocal_ >> shift_);
  }

 private:
  int shift_ = 0;
  uint32_t reciprocal_ = 0;
};

}  // namespace infini::ops

#endif  // INFINI_OPS_CORE_DIVISOR_H_
