#ifndef INFINI_OPS_COMPAT_CACHE_KEY_H_
#define INFINI_OPS_COMPAT_CACHE_KEY_H_

// Keys for callers who keep prepared operators of their own. A key holds the
// slot, the attributes and the tensors' layouts, but never an address.

#include <cstddef>
#include <functional>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "infini/ops/operator.h"
#include "infini/ops/scalar.h"

namespace infini::ops {
namespace detail {

template <typename T, typename = void>
inline constexpr bool kIsRange = false;
template <typename T>
inline constexpr bool
    kIsRange<T, std::void_t<decltype(std::declval<const T&>().begin())>> = true;

class CacheKey {
 public:
  template <typename... Arguments>
  static CacheKey Build(const Arguments&... arguments) {
    CacheKey key;
    (key.Add(ToOurs(arguments)), ...);
    key.hash = std::hash<std::string>()(key.bytes_);
    return key;
  }

  bool operator==(const CacheKey& other) const {
    return bytes_ == other.bytes_;
  }
  bool operator!=(const CacheKey& other) const { return !(*this == other); }

  std::size_t hash = 0;

 private:
  void Add(std::nullopt_t /*none*/) { Add(false); }

  template <typename T>
  void Add(const std::optional<T>& value) {
    Add(value.has_value());
    if (value) Add(*value);
  }

  void Add(Scalar scalar) {
    scalar.Visit([this](auto number) { Add(number); });
  }

  void Add(Device device) {
    Add(device.type());
    Add(device.index());
  }

  template <typename T>
  void Add(const T& value) {
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof(value));
    } else if constexpr (std::is_convertible_v<const T&, Tensor>) {
      const Tensor& tensor = value;
      Add(tensor.dtype());
      Add(tensor.device());
      Add(tensor.shape());
      Add(tensor.strides());
    } else if constexpr (kIsRange<T>) {
      Add(static_cast<std::size_t>(std::distance(value.begin(), value.end())));
      for (const auto& item : value) Add(item);
    } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
      Add(std::string_view(value));
    } else {
      Add(std::hash<T>()(value));
    }
  }

  std::string bytes_;
};

}  // namespace detail

template <typename Op>
struct CacheKeyBuilder {
  template <typename... Arguments>
  detail::CacheKey operator()(const Config& config,
                              const Arguments&... arguments) const {
    return detail::CacheKey::Build(config.implementation_index(), arguments...);
  }
};

// The library also exports `MakeRmsNorm` and its like from this namespace, for
// callers who declare them themselves.
namespace generated_dispatch {

template <typename Op, typename... Arguments>
std::unique_ptr<Operator<Op>> Make(const Config& config,
                                   const Arguments&... arguments) {
  return Op::Make(config, arguments...);
}

}  // namespace generated_dispatch
}  // namespace infini::ops

template <>
struct std::hash<infini::ops::detail::CacheKey> {
  std::size_t operator()(const infini::ops::detail::CacheKey& key) const {
    return key.hash;
  }
};

template <>
struct std::hash<infini::ops::Tensor> {
  std::size_t operator()(const infini::ops::Tensor& tensor) const {
    return infini::ops::detail::CacheKey::Build(tensor).hash;
  }
};

template <>
struct std::equal_to<infini::ops::Tensor> {
  bool operator()(const infini::ops::Tensor& a,
                  const infini::ops::Tensor& b) const {
    return a.dtype() == b.dtype() && a.device() == b.device() &&
           a.shape() == b.shape() && a.strides() == b.strides();
  }
};

#endif  // INFINI_OPS_COMPAT_CACHE_KEY_H_
