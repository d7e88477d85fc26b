#ifndef INFINI_OPS_OPS_MOE_MARLIN_TYPES_H_
#define INFINI_OPS_OPS_MOE_MARLIN_TYPES_H_

#include <optional>

#include "core/fail.h"

namespace infini::ops {

// The type of a weight's codes.
struct MarlinType {
  int bits;
  int zero_point;  // 0 where each group has its own.
  bool is_e4m3;

  // vLLM's ids hold the exponent's bits, the mantissa's, a sign, a bias, and
  // how infinity and NaN are encoded.
  static MarlinType OfId(int64_t id) {
    constexpr int64_t kE4M3 = 4 | 3 << 8 | 1 << 16 | int64_t{5} << 49;
    if (id == kE4M3) return {8, 0, true};
    for (const int bits : {4, 8}) {
      for (const int bias : {0, 1 << (bits - 1)}) {
        if (id == (bits << 8 | bias << 17 | int64_t{1} << 50))
          return {bits, bias, false};
      }
    }
    FailUnsupported(
        "`b_type_id` must be that of uint4b8, uint8b128, uint4, "
        "uint8 or float8_e4m3fn, got ",
        id);
  }
};

inline bool HasElements(const std::optional<Tensor>& tensor) {
  return tensor && tensor->numel() > 0;
}

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_MOE_MARLIN_TYPES_H_
