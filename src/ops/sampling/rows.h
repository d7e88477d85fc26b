#ifndef INFINI_OPS_OPS_SAMPLING_ROWS_H_
#define INFINI_OPS_OPS_SAMPLING_ROWS_H_

// A batch of logits, and the parameters of its rows.

#include <cstdint>

#include "core/element_types.h"
#include "core/views.h"

namespace infini::ops {

// NaN counts as -inf, and -0 as 0.
INFINI_OPS_HOST_DEVICE float CleanLogit(float logit) {
  return logit == logit ? logit + 0.0F : -kInfinity;
}

struct LogitRows {
  explicit LogitRows(const Tensor& matrix)
      : logits(matrix.data()),
        dtype(matrix.dtype()),
        rows(Extent(matrix, 0)),
        vocabulary(Extent(matrix, 1)),
        row_stride(matrix.stride(0)),
        token_stride(matrix.stride(1)) {}

  template <typename T>
  INFINI_OPS_HOST_DEVICE const T* LogitsOf(int64_t row) const {
    return static_cast<const T*>(logits) + row * row_stride;
  }

  const void* logits;
  DataType dtype;
  int64_t rows;
  int64_t vocabulary;
  int64_t row_stride;
  int64_t token_stride;
};

// A value for each row, or one for all.
template <typename T, typename Types>
struct RowValues {
  RowValues() = default;

  template <typename Number>
  RowValues(const TensorOr<Number>& given, Number fallback)
      : vector(given.tensor),
        constant(FromNumber(given.number.value_or(fallback))) {}

  template <typename Number>
  static T FromNumber(Number number) {
    if constexpr (std::is_same_v<T, Float64>) {
      return BitCast<Float64>(number);
    } else {
      return static_cast<T>(number);
    }
  }

  INFINI_OPS_HOST_DEVICE T operator[](int64_t row) const {
    return vector ? vector[row] : constant;
  }

  AnyVector<T, Types> vector;
  T constant = {};
};

using RowFloats = RowValues<float, StoredFloatTypes>;
using RowIntegers = RowValues<int64_t, IndexTypes>;

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_SAMPLING_ROWS_H_
