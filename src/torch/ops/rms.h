#ifndef INFINI_OPS_TORCH_OPS_RMS_H_
#define INFINI_OPS_TORCH_OPS_RMS_H_

#include "torch/bridge/tensors.h"

namespace infini::ops::aten {

// In float. No weight means ones.
inline at::Tensor Normalized(const at::Tensor& input,
                             const std::optional<at::Tensor>& weight,
                             float offset, float eps) {
  const at::Tensor x = Widened(input);
  at::Tensor normalized = x.mul(x.square().mean(-1, true).add_(eps).rsqrt_());
  if (!weight) return normalized;
  return normalized.mul_(offset == 0 ? *weight : Widened(*weight).add(offset));
}

}  // namespace infini::ops::aten

#endif  // INFINI_OPS_TORCH_OPS_RMS_H_
