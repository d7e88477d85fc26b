#ifndef INFINI_OPS_CORE_ELEMENT_TYPES_H_
#define INFINI_OPS_CORE_ELEMENT_TYPES_H_

// From a dtype known at run time to a C++ type.

#include <cstdint>
#include <type_traits>

#include "core/fail.h"
#include "core/float64.h"
#include "core/small_float.h"
#include "infini/ops/data_type.h"

namespace infini::ops {

template <typename... Types>
struct TypeList {};

// In the order of `DataType`.
using AllTypes = TypeList<int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t,
                          uint32_t, uint64_t, Float16, BFloat16, float, double,
                          bool, Float8E4M3, Float8E5M2>;
using ArithmeticTypes =
    TypeList<int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t,
             uint64_t, Float16, BFloat16, float, double, bool>;
using HalfTypes = TypeList<Float16, BFloat16>;
using Float8Types = TypeList<Float8E4M3, Float8E5M2>;
// Those that activations are quantized to.
using CodeTypes = TypeList<Float8E4M3, int8_t>;
// Those that are computed in float.
using FloatTypes = TypeList<Float16, BFloat16, float>;
using FloatAndDoubleTypes = TypeList<Float16, BFloat16, float, double>;
// The same dtypes, for code that must not compute in double.
using StoredFloatTypes = TypeList<Float16, BFloat16, float, Float64>;
using CacheTypes = TypeList<Float16, BFloat16, float, Float8E4M3, Float8E5M2>;
using IndexTypes = TypeList<int32_t, int64_t>;
using AnySignIndexTypes = TypeList<int32_t, int64_t, uint32_t, uint64_t>;

template <typename T, typename... Types>
constexpr int IndexOf(TypeList<Types...> /*list*/) {
  int index = 0;
  const bool found = ((std::is_same_v<T, Types> || (++index, false)) || ...);
  return found ? index : -1;
}

template <typename T, typename List>
inline constexpr bool kIsOneOf = IndexOf<T>(List{}) >= 0;

template <typename T>
inline constexpr auto kDataTypeOf =
    static_cast<DataType>(IndexOf<T>(AllTypes{}));
template <>
inline constexpr auto kDataTypeOf<Float64> = DataType::kFloat64;

// `T`, once for each member of a pack.
template <typename T, typename Member>
using Repeated = typename std::conditional<true, T, Member>::type;

// The type that arithmetic on `T` is done in.
template <typename T>
using ComputeType = std::conditional_t<std::is_class_v<T>, float, T>;

template <typename... Types>
constexpr bool Contains(TypeList<Types...> /*list*/, DataType dtype) {
  return ((dtype == kDataTypeOf<Types>) || ...);
}

// Calls `visitor(T{})` with the type that `dtype` names.
template <typename... Types, typename Visitor>
void VisitType(TypeList<Types...> /*list*/, DataType dtype, Visitor&& visitor) {
  const bool found =
      ((dtype == kDataTypeOf<Types> && (visitor(Types{}), true)) || ...);
  if (!found) FailUnsupported("this implementation does not take ", dtype);
}

// For kernels that only move elements: calls `visitor` with an unsigned integer
// of the same size.
template <typename Visitor>
void VisitBits(DataType dtype, Visitor&& visitor) {
  switch (kDataTypeToSize.at(dtype)) {
    case 1:
      return visitor(uint8_t{});
    case 2:
      return visitor(uint16_t{});
    case 4:
      return visitor(uint32_t{});
    default:
      return visitor(uint64_t{});
  }
}

namespace detail {

// How an element is read and written here.
#if defined(INFINI_OPS_ON_GPU) && defined(INFINI_OPS_GPU_LACKS_DOUBLE)
template <typename T>
using Stored = std::conditional_t<std::is_same_v<T, double>, Float64, T>;
#else
template <typename T>
using Stored = T;
#endif

template <typename To, typename... Types>
INFINI_OPS_HOST_DEVICE To LoadAs(TypeList<Types...> /*list*/, const void* data,
                                 DataType dtype, int64_t offset) {
  To value{};
  (void)(((sizeof...(Types) == 1 || dtype == kDataTypeOf<Types>)&&(
             value =
                 Convert<To>(static_cast<const Stored<Types>*>(data)[offset]),
             true)) ||
         ...);
  return value;
}

template <typename From, typename... Types>
INFINI_OPS_HOST_DEVICE void StoreAs(TypeList<Types...> /*list*/, From value,
                                    void* data, DataType dtype,
                                    int64_t offset) {
  (void)(((sizeof...(Types) == 1 || dtype == kDataTypeOf<Types>)&&(
             static_cast<Stored<Types>*>(data)[offset] =
                 Convert<Stored<Types>>(value),
             true)) ||
         ...);
}

}  // namespace detail

// A vector whose dtype, one of `List`, is looked at for each element: for
// indices and parameters, which do not deserve a kernel for each type.
template <typename T, typename List>
struct AnyVector {
  AnyVector() = default;

  // Of a 0-d, 1-d or contiguous tensor. A single element serves every index.
  explicit AnyVector(const Tensor& tensor)
      : data(tensor.data()),
        stride(tensor.numel() <= 1  ? 0
               : tensor.ndim() == 1 ? tensor.stride(0)
                                    : 1),
        dtype(tensor.dtype()) {}

  explicit AnyVector(const std::optional<Tensor>& tensor)
      : AnyVector(tensor ? AnyVector(*tensor) : AnyVector()) {}

  INFINI_OPS_HOST_DEVICE explicit operator bool() const {
    return data != nullptr;
  }

  INFINI_OPS_HOST_DEVICE T operator[](int64_t i) const {
    return AtOffset(i * stride);
  }

  INFINI_OPS_HOST_DEVICE T AtOffset(int64_t offset) const {
    return detail::LoadAs<T>(List{}, data, dtype, offset);
  }

  INFINI_OPS_HOST_DEVICE void StoreAtOffset(T value, int64_t offset) const {
    detail::StoreAs(List{}, value, data, dtype, offset);
  }

  void* data = nullptr;
  int64_t stride = 0;
  DataType dtype = DataType::kInt8;
};

using IndexVector = AnyVector<int64_t, IndexTypes>;

}  // namespace infini::ops

#endif  // INFINI_OPS_CORE_ELEMENT_TYPES_H_
