// What differs among the torches that we compile against: 2.1 and later.

#ifndef INFINI_OPS_TORCH_BRIDGE_VERSION_H_
#define INFINI_OPS_TORCH_BRIDGE_VERSION_H_

#include <c10/util/Optional.h>
#include <torch/csrc/api/include/torch/version.h>

#include <optional>

#define INFINI_OPS_TORCH_SINCE(major, minor) \
  (TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR >= (major)*100 + (minor))

namespace infini::ops::aten {

// The optional that ATen's functions and lists take.
#if INFINI_OPS_TORCH_SINCE(2, 2)
template <typename T>
using Optional = std::optional<T>;
#else
template <typename T>
using Optional = c10::optional<T>;
#endif

}  // namespace infini::ops::aten

#endif  // INFINI_OPS_TORCH_BRIDGE_VERSION_H_
