#ifndef INFINI_OPS_TORCH_OPS_ROTATION_H_
#define INFINI_OPS_TORCH_OPS_ROTATION_H_

#include "torch/bridge/tensors.h"

namespace infini::ops::aten {

// Turns the first channels of `heads` in place. The tables broadcast against
// them, with an entry for each pair.
inline void Rotate(const at::Tensor& heads, const at::Tensor& cosines,
                   const at::Tensor& sines, bool interleaved) {
  const int64_t pairs = cosines.size(-1);
  const at::Tensor first = interleaved ? heads.slice(-1, 0, 2 * pairs, 2)
                                       : heads.narrow(-1, 0, pairs);
  const at::Tensor second = interleaved ? heads.slice(-1, 1, 2 * pairs, 2)
                                        : heads.narrow(-1, pairs, pairs);
  const at::Tensor x = Widened(first);
  const at::Tensor y = Widened(second);
  const at::Tensor turned = x.mul(cosines).sub_(y.mul(sines));
  second.copy_(y.mul(cosines).add_(x.mul(sines)));
  first.copy_(turned);
}

}  // namespace infini::ops::aten

#endif  // INFINI_OPS_TORCH_OPS_ROTATION_H_
