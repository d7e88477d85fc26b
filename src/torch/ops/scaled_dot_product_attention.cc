#include "infini/ops/operators/scaled_dot_product_attention.h"

#include <ATen/ops/atleast_2d.h>
#include <ATen/ops/scaled_dot_product_attention.h>

#include "torch/bridge/tensors.h"

namespace infini::ops::aten {

void ScaledDotProductAttention(const Context& /*context*/,
                               const ScaledDotProductAttentionArgs& args) {
  const at::Tensor query = ToTorch(args.query);
  std::optional<at::Tensor> mask = ToTorch(args.attn_mask);
  if (mask && mask->scalar_type() == at::kByte) mask = mask->ne(0);
  // torch's fused kernels assume the alignment that its own allocations have.
  const auto fresh = [](const at::Tensor& tensor) {
    return tensor.clone(at::MemoryFormat::Contiguous);
  };
  if (mask) mask = fresh(at::atleast_2d(*mask));
  ToTorch(args.out).copy_(at::scaled_dot_product_attention(
      fresh(query), fresh(ToTorch(args.key)), fresh(ToTorch(args.value)), mask,
      args.dropout_p, args.is_causal, args.scale, args.enable_gqa));
}

}  // namespace infini::ops::aten
