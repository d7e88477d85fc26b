#include "infini/ops/operators/scaled_dot_product_attention.h"

#include <ATen/ops/atleast_2d.h>
#include <ATen/ops/scaled_dot_product_attention.h>

#include "torch/bridge/tensors.h"

namespace infini::ops::aten {

void ScaledDotProductAttention(const Context& /*context*/,
                               const ScaledDotProductAttentionArgs& args) {
  const at::Tensor query = ToTorch(args.query);
  Optional<at::Tensor> mask;
  if (args.attn_mask) mask = ToTorch(*args.attn_mask);
  if (mask && mask->scalar_type() == at::kByte) mask = mask->ne(0);
  // torch's fused kernels assume the alignment that its own allocations have.
  const auto fresh = [](const at::Tensor& tensor) {
    return tensor.clone(at::MemoryFormat::Contiguous);
  };
  if (mask) mask = fresh(at::atleast_2d(*mask));
#if INFINI_OPS_TORCH_SINCE(2, 5)
  ToTorch(args.out).copy_(at::scaled_dot_product_attention(
      fresh(query), fresh(ToTorch(args.key)), fresh(ToTorch(args.value)), mask,
      args.dropout_p, args.is_causal, args.scale, args.enable_gqa));
#else
  const auto for_each_query_head = [&](const Tensor& tensor) {
    const at::Tensor heads = ToTorch(tensor);
    if (!args.enable_gqa || heads.size(-3) == 0) return fresh(heads);
    return fresh(heads.repeat_interleave(query.size(-3) / heads.size(-3), -3));
  };
  ToTorch(args.out).copy_(at::scaled_dot_product_attention(
      fresh(query), for_each_query_head(args.key),
      for_each_query_head(args.value), mask, args.dropout_p, args.is_causal,
      args.scale ? Optional<double>(*args.scale) : Optional<double>()));
#endif
}

}  // namespace infini::ops::aten
