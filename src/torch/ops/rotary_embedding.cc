#include "infini/ops/operators/rotary_embedding.h"
#include "torch/ops/rotation.h"

namespace infini::ops::aten {

void RotaryEmbedding(const Context& context, const RotaryEmbeddingArgs& args) {
  const auto [cosines, sines] =
      AnglesOf(context, args.positions, args.cos_sin_cache);
  for (const std::optional<at::Tensor>& tensor :
       {std::optional(ToTorch(args.query)), ToTorch(args.key)}) {
    if (!tensor || tensor->numel() == 0) continue;
    const bool is_flat = tensor->dim() == cosines.dim() - 1;
    const at::Tensor heads =
        is_flat ? tensor->unflatten(-1, {-1, args.head_size}) : *tensor;
    Rotate(heads.slice(-1, args.rope_dim_offset), cosines,
           args.inverse ? sines.neg() : sines, !args.is_neox);
  }
}

}  // namespace infini::ops::aten
