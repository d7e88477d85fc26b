#ifndef INFINI_OPS_COMPAT_HALF_FLOAT_H_
#define INFINI_OPS_COMPAT_HALF_FLOAT_H_

#include <cstdint>

#include "infini/ops/data_type.h"
#include "infini/ops/export.h"

namespace infini::ops::detail {

// A 16-bit float, as the host stores it.
template <DataType kDtype>
struct INFINI_OPS_API HalfFloat {
  // Rounds to nearest even.
  static HalfFloat FromFloat(float value);
  float ToFloat() const;

  std::uint16_t bits;
};

}  // namespace infini::ops::detail

#endif  // INFINI_OPS_COMPAT_HALF_FLOAT_H_
