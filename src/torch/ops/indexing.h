// Indexing that skips what is out of range. On a GPU, ATen's own would end the
// process's use of the device, and a boolean mask would synchronize.

#ifndef INFINI_OPS_TORCH_OPS_INDEXING_H_
#define INFINI_OPS_TORCH_OPS_INDEXING_H_

#include <ATen/ops/arange.h>

#include "torch/bridge/tensors.h"

namespace infini::ops::aten {

inline at::Tensor Within(const at::Tensor& indices, int64_t count) {
  return indices.ge(0).logical_and_(indices.lt(count));
}

inline at::Tensor Clamped(const at::Tensor& indices, int64_t count) {
  return indices.to(at::kLong).clamp(0, count - 1);
}

// 0, 1, 2 and so on, on the device of `beside`.
inline at::Tensor Counting(int64_t count, const at::Tensor& beside) {
  return at::arange(count, beside.options().dtype(at::kLong));
}

// cache[outer[i], token[i]] = values[i] wherever wanted[i] holds and the place
// exists. The other items repeat a store that is wanted, or else change
// nothing.
inline void StoreWhere(const at::Tensor& wanted, const at::Tensor& outer,
                       const at::Tensor& token, const at::Tensor& values,
                       const at::Tensor& cache) {
  if (wanted.numel() == 0 || cache.numel() == 0) return;
  const at::Tensor stores = wanted.logical_and(Within(outer, cache.size(0)));
  const at::Tensor source = Counting(stores.numel(), cache)
                                .where(stores, stores.to(at::kInt).argmax());
  const c10::List<Optional<at::Tensor>> places{
      Clamped(outer.take(source), cache.size(0)), token.take(source)};
  cache.index_put_(places, values.index_select(0, source).where(
                               stores.any(), cache.index(places)));
}

}  // namespace infini::ops::aten

#endif  // INFINI_OPS_TORCH_OPS_INDEXING_H_
