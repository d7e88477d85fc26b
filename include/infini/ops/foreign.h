#ifndef INFINI_OPS_FOREIGN_H_
#define INFINI_OPS_FOREIGN_H_

// Types of another library that stand for ours, wherever ours are taken.

#include <type_traits>
#include <utility>

#if __has_include(<infini/rt.h>) && !defined(INFINI_OPS_WITHOUT_COMPAT)
#define INFINI_OPS_HAS_FOREIGN_TYPES
#endif

namespace infini::ops::detail {

// A specialization has `static Ours ToOurs(const T&)`.
template <typename T>
struct Foreign {};

template <typename T>
using Counterpart = decltype(Foreign<T>::ToOurs(std::declval<const T&>()));

template <typename T, typename = void>
inline constexpr bool kIsForeign = false;
template <typename T>
inline constexpr bool kIsForeign<T, std::void_t<Counterpart<T>>> = true;

template <typename T, typename Ours>
using IfStandsFor =
    std::enable_if_t<std::is_same_v<Counterpart<T>, Ours>, bool>;

template <typename... Types>
using IfAnyForeign = std::enable_if_t<(kIsForeign<Types> || ...), bool>;

// Whether `T` is their type of shapes, to which ours then converts.
template <typename T>
inline constexpr bool kIsForeignShape = false;

template <bool kConverts = true, typename T>
constexpr decltype(auto) ToOurs(const T& value) {
  if constexpr (kConverts && kIsForeign<T>) {
    return Foreign<T>::ToOurs(value);
  } else {
    return value;
  }
}

}  // namespace infini::ops::detail

#endif  // INFINI_OPS_FOREIGN_H_
