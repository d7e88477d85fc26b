#include "infini/ops/operators/rotary_embedding.h"
#include "ops/checks.h"
#include "torch/ops/indexing.h"
#include "torch/ops/rotation.h"

namespace infini::ops::aten {

void RotaryEmbedding(const Context& context, const RotaryEmbeddingArgs& args) {
  const int64_t count = Extent(args.cos_sin_cache, 0);
  if (IsOnCpu(context))
    rules::RequireIndicesWithin("positions", args.positions, 0, count);
  if (args.cos_sin_cache.numel() == 0) return;
  const at::Tensor positions = ToTorch(args.positions).unsqueeze(-1);
  const at::Tensor exists = Within(positions, count).unsqueeze(-1);
  const std::vector<at::Tensor> tables =
      Widened(ToTorch(args.cos_sin_cache).index({Clamped(positions, count)}))
          .chunk(2, -1);
  const at::Tensor cosines = tables[0].where(exists, 1);
  const at::Tensor sines =
      tables[1].mul(args.inverse ? -1 : 1).where(exists, 0);
  for (const std::optional<at::Tensor>& tensor :
       {std::optional(ToTorch(args.query)), ToTorch(args.key)}) {
    if (!tensor || tensor->numel() == 0) continue;
    const bool is_flat = tensor->dim() == positions.dim();
    const at::Tensor heads =
        is_flat ? tensor->unflatten(-1, {-1, args.head_size}) : *tensor;
    Rotate(heads.slice(-1, args.rope_dim_offset), cosines, sines,
           !args.is_neox);
  }
}

}  // namespace infini::ops::aten
