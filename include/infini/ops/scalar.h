#ifndef INFINI_OPS_SCALAR_H_
#define INFINI_OPS_SCALAR_H_

// Numbers as arguments.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <type_traits>

#include "infini/ops/tensor.h"

namespace infini::ops {

// A double, or an integer of up to 64 bits, which it keeps exact.
class Scalar {
 public:
  template <typename Number,
            typename = std::enable_if_t<std::is_convertible_v<Number, double>>>
  Scalar(const Number& number)
      : rounded_(static_cast<double>(number)),
        is_integer_(std::is_integral_v<Number> && sizeof(Number) <= 8) {
    if constexpr (std::is_integral_v<Number>)
      bits_ = static_cast<std::uint64_t>(number);
  }
  Scalar() = default;

  operator double() const { return rounded_; }

  bool is_integer() const { return is_integer_; }

  // Calls `visitor` with the number as a double, an int64, or past that range
  // a uint64.
  template <typename Visitor>
  auto Visit(Visitor visitor) const {
    if (!is_integer_) return visitor(rounded_);
    if (rounded_ > 0 && bits_ >> 63 != 0) return visitor(bits_);
    return visitor(static_cast<std::int64_t>(bits_));
  }

  // False if float would round it to infinity or to zero.
  bool FitsFloat() const {
    const auto narrow = static_cast<float>(rounded_);
    return (narrow != 0 && !std::isinf(narrow)) || narrow == rounded_;
  }

 private:
  double rounded_ = 0;
  std::uint64_t bits_ = 0;
  bool is_integer_ = false;
};

namespace detail {

// What a conversion to double may round.
template <typename T>
inline constexpr bool kIsWideInteger =
    (std::is_integral_v<T> && sizeof(T) == 8) || std::is_same_v<T, Scalar>;
template <typename T>
inline constexpr bool kIsWideInteger<std::optional<T>> = kIsWideInteger<T>;

template <typename... Numbers>
using IfAnyWideInteger = std::enable_if_t<
    (kIsWideInteger<Numbers> || ...) &&
        (std::is_convertible_v<Numbers, std::optional<Scalar>> && ...),
    bool>;

inline bool DoublesHold(std::initializer_list<std::optional<Scalar>> scalars) {
  return std::none_of(scalars.begin(), scalars.end(), [](const auto& scalar) {
    return scalar && scalar->is_integer() &&
           std::abs(static_cast<double>(*scalar)) >= 0x1p53;
  });
}

// A number becomes a 0-d tensor on the host, which views `given`.
template <typename Number>
std::optional<Tensor> TensorOf(const TensorOr<Number>& given) {
  if (!given.number) return given.tensor;
  constexpr DataType kDataType = std::is_integral_v<Number> ? DataType::kInt64
                                 : sizeof(Number) == 4      ? DataType::kFloat32
                                                       : DataType::kFloat64;
  return Tensor(const_cast<Number*>(&*given.number), Tensor::Shape(),
                kDataType);
}

// Whether `tensor` is what `TensorOf` makes of `number`.
template <typename Number>
bool Holds(const Tensor& tensor, Number number) {
  const TensorOr<Number> given(number);
  const Tensor model = *TensorOf(given);
  return tensor.ndim() == 0 && tensor.dtype() == model.dtype() &&
         tensor.device() == model.device() && *tensor.data<Number>() == number;
}

}  // namespace detail

}  // namespace infini::ops

#endif  // INFINI_OPS_SCALAR_H_
