#ifndef INFINI_OPS_TORCH_OPS_CACHE_H_
#define INFINI_OPS_TORCH_OPS_CACHE_H_

#include <limits>

#include "ops/checks.h"
#include "torch/ops/indexing.h"

namespace infini::ops::aten {

template <typename Args>
void CheckSlots(const Context& context, const Args& args) {
  if (!IsOnCpu(context)) return;
  rules::RequireIndicesWithin(
      "slot_mapping", args.slot_mapping, std::numeric_limits<int64_t>::min(),
      Extent(args.key_cache, 0) * Extent(args.key_cache, 1));
}

template <typename Args>
void StoreAtSlots(const Args& args) {
  const at::Tensor slots = ToTorch(args.slot_mapping);
  const at::Tensor blocks = slots.div(Extent(args.key_cache, 1), "floor");
  const at::Tensor tokens = slots.remainder(Extent(args.key_cache, 1));
  const at::Tensor values = ToTorch(args.value);
  const at::Tensor value_cache = ToTorch(args.value_cache);
  StoreWhere(slots.ge(0), blocks, tokens, ToTorch(args.key),
             ToTorch(args.key_cache));
  StoreWhere(slots.ge(0), blocks, tokens, values, value_cache);
}

}  // namespace infini::ops::aten

#endif  // INFINI_OPS_TORCH_OPS_CACHE_H_
