// Our tensors as ATen's.

#ifndef INFINI_OPS_TORCH_BRIDGE_TENSORS_H_
#define INFINI_OPS_TORCH_BRIDGE_TENSORS_H_

#include <ATen/core/Tensor.h>

#include <optional>

#include "core/context.h"
#include "infini/ops/tensor.h"
#include "torch/bridge/version.h"

namespace infini::ops::aten {

c10::ScalarType ToTorch(DataType dtype);
c10::Device ToTorch(Device device);

// A view of the same memory. Resizing or rebinding it throws.
at::Tensor ToTorch(const Tensor& tensor);

inline std::optional<at::Tensor> ToTorch(const std::optional<Tensor>& tensor) {
  return tensor ? std::optional(ToTorch(*tensor)) : std::nullopt;
}

// For the maths of the half types, which is rounded only once.
inline at::Tensor Widened(const at::Tensor& tensor) {
  return tensor.scalar_type() == at::kDouble ? tensor : tensor.to(at::kFloat);
}

// Only there can indices be checked without synchronizing.
inline bool IsOnCpu(const Context& context) {
  return context.device.type() == Device::Type::kCpu;
}

}  // namespace infini::ops::aten

#endif  // INFINI_OPS_TORCH_BRIDGE_TENSORS_H_
