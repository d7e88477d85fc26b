#include <ATen/ops/linalg_vector_norm.h>

#include "infini/ops/operators/embedding.h"
#include "ops/checks.h"
#include "torch/ops/indexing.h"

namespace infini::ops::aten {

void Embedding(const Context& context, const EmbeddingArgs& args) {
  const int64_t count = Extent(args.weight, 0);
  if (IsOnCpu(context))
    rules::RequireIndicesWithin("input", args.input, 0, count);
  if (args.weight.numel() == 0) return;
  const at::Tensor tokens = ToTorch(args.input);
  const at::Tensor weight = ToTorch(args.weight);
  const at::Tensor out = ToTorch(args.out);
  const at::Tensor exists = Within(tokens, count);
  const at::Tensor named = Clamped(tokens, count).flatten();
  at::Tensor rows = weight.index_select(0, named);
  if (args.max_norm) {
    const at::Tensor norms =
        at::linalg_vector_norm(rows.to(at::kDouble), args.norm_type, -1, true);
    const at::Tensor scales = norms.add(1e-7)
                                  .reciprocal_()
                                  .mul_(*args.max_norm)
                                  .where(norms.gt(*args.max_norm), 1);
    rows = Widened(rows).mul(scales.to(at::kFloat)).to(rows.scalar_type());
    StoreWhere(exists.flatten(), named, named.mul(0), rows,
               weight.unsqueeze(1));
  }
  out.copy_(rows.view(out.sizes()).where(exists.unsqueeze(-1), out));
}

}  // namespace infini::ops::aten
