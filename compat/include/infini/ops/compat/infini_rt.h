#ifndef INFINI_OPS_COMPAT_INFINI_RT_H_
#define INFINI_OPS_COMPAT_INFINI_RT_H_

// InfiniRT's types, which in the original are the very types of InfiniOps. Its
// enums count as ours do. Its views, shapes and strides convert by themselves.

#include <infini/rt.h>

#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "infini/ops/foreign.h"
#include "infini/ops/tensor.h"

namespace infini::ops {
namespace detail {

template <>
struct Foreign<rt::DataType> {
  static constexpr DataType ToOurs(rt::DataType dtype) {
    return static_cast<DataType>(dtype);
  }
};

template <>
struct Foreign<std::optional<rt::DataType>> {
  static constexpr std::optional<DataType> ToOurs(
      std::optional<rt::DataType> dtype) {
    if (!dtype) return std::nullopt;
    return detail::ToOurs(*dtype);
  }
};

template <>
struct Foreign<rt::Device::Type> {
  // Its count depends on its version.
  static constexpr Device::Type ToOurs(rt::Device::Type type) {
    return type == rt::Device::Type::kCount ? Device::Type::kCount
                                            : static_cast<Device::Type>(type);
  }
};

template <>
struct Foreign<rt::Device> {
  static Device ToOurs(const rt::Device& device) {
    return {device.type(), device.index()};
  }
};

template <>
struct Foreign<std::vector<rt::TensorView>> {
  static std::vector<Tensor> ToOurs(const std::vector<rt::TensorView>& views) {
    return {views.begin(), views.end()};
  }
};

template <>
struct Foreign<std::vector<std::optional<rt::TensorView>>> {
  static std::vector<std::optional<Tensor>> ToOurs(
      const std::vector<std::optional<rt::TensorView>>& views) {
    return {views.begin(), views.end()};
  }
};

template <>
inline constexpr bool kIsForeignShape<rt::TensorView::Shape> = true;

template <typename A, typename B>
using IfSameOnceOurs =
    std::enable_if_t<(kIsForeign<A> != kIsForeign<B>)&&std::is_same_v<
                         std::decay_t<decltype(ToOurs(std::declval<A>()))>,
                         std::decay_t<decltype(ToOurs(std::declval<B>()))>>,
                     bool>;

}  // namespace detail

// Comparing one of its values with one of ours.

template <typename A, typename B, detail::IfSameOnceOurs<A, B> = true>
constexpr bool operator==(const A& a, const B& b) {
  return detail::ToOurs(a) == detail::ToOurs(b);
}

template <typename A, typename B, detail::IfSameOnceOurs<A, B> = true>
constexpr bool operator!=(const A& a, const B& b) {
  return !(a == b);
}

}  // namespace infini::ops

#endif  // INFINI_OPS_COMPAT_INFINI_RT_H_
