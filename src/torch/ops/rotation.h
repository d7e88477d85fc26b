#ifndef INFINI_OPS_TORCH_OPS_ROTATION_H_
#define INFINI_OPS_TORCH_OPS_ROTATION_H_

#include "ops/checks.h"
#include "torch/ops/indexing.h"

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

// The cosines and sines of each position, to broadcast over its heads. One
// that is outside the table turns nothing.
inline std::pair<at::Tensor, at::Tensor> AnglesOf(const Context& context,
                                                  const Tensor& positions,
                                                  const Tensor& table) {
  const int64_t count = Extent(table, 0);
  if (IsOnCpu(context))
    rules::RequireIndicesWithin("positions", positions, 0, count);
  const at::Tensor rows = ToTorch(positions).unsqueeze(-1);
  const at::Tensor exists = Within(rows, count).unsqueeze(-1);
  const at::Tensor angles =
      Widened(ToTorch(table).index({Clamped(rows, count)}));
  const int64_t pairs = angles.size(-1) / 2;
  return {angles.narrow(-1, 0, pairs).where(exists, 1),
          angles.narrow(-1, pairs, pairs).where(exists, 0)};
}

}  // namespace infini::ops::aten

#endif  // INFINI_OPS_TORCH_OPS_ROTATION_H_
