#include <ATen/ops/_flash_attention_forward.h>

#include "core/fail.h"
#include "infini/ops/operators/flash_attn_varlen_func.h"
#include "ops/attention/index_checks.h"
#include "ops/attention/soundness.h"
#include "torch/ops/attend.h"
#include "torch/ops/indexing.h"

namespace infini::ops::aten {

namespace {

// What torch's own flash attention takes.
bool HasFusedKernel(const Context& context, const Attention& attention) {
  const auto is_aligned = [](const Heads& heads) {
    return heads.IsAligned(8, 2);
  };
  return context.device.type() == Device::Type::kNvidia &&
         !attention.ExtraOption() && !attention.has_float8_cache() &&
         attention.dtype != DataType::kFloat32 && !attention.block_table &&
         !attention.slopes && !attention.lse.data && attention.softcap == 0 &&
         attention.scale > 0 && attention.scale < kLargestSoundScore &&
         attention.head_size % 8 == 0 &&
         attention.value_size == attention.head_size &&
         attention.max_queries > 1 && attention.max_keys > 0 &&
         attention.batches <= 65535 && attention.window_left == kMaxTokens &&
         (attention.window_right == 0 ||
          attention.window_right == kMaxTokens) &&
         is_aligned(attention.q) && is_aligned(attention.k) &&
         is_aligned(attention.v);
}

void AttendFused(const Attention& attention,
                 const FlashAttnVarlenFuncArgs& args) {
  const auto results = at::_flash_attention_forward(
      ToTorch(args.q), ToTorch(args.k), ToTorch(args.v),
      ToTorch(args.cu_seqlens_q), ToTorch(args.cu_seqlens_k),
      attention.max_queries, attention.max_keys, 0, attention.window_right == 0,
      false, attention.scale);
  ToTorch(args.out).copy_(std::get<0>(results));
}

}  // namespace

void FlashAttnVarlenFunc(const Context& context,
                         const FlashAttnVarlenFuncArgs& args) {
  const Attention attention(args);
  if (IsOnCpu(context)) {
    rules::CheckPackedIndices(attention);
    for (int i = 0; i < attention.batches; ++i) {
      const int keys = attention.SequenceAt(i).keys;
      Require(keys <= attention.max_keys, "`max_seqlen_k` must be at least ",
              keys, ", got ", args.max_seqlen_k);
    }
  }
  if (attention.batches == 0) return;
  if (HasFusedKernel(context, attention)) return AttendFused(attention, args);

  const at::Tensor q = ToTorch(args.q);
  const at::Tensor out = ToTorch(args.out);
  const auto lse = ToTorch(args.softmax_lse);
  const at::Tensor query_offsets = ToTorch(args.cu_seqlens_q).to(at::kLong);
  const at::Tensor key_offsets = ToTorch(args.cu_seqlens_k).to(at::kLong);
  const at::Tensor sequences = Counting(attention.batches, q);
  const bool paged = args.block_table.has_value();
  const auto cache = [&](const Tensor& tensor) {
    return paged ? ToTorch(tensor) : ToTorch(tensor).unsqueeze(0);
  };
  PaddedBatch batch{{},
                    query_offsets.diff(),
                    cache(args.k),
                    cache(args.v),
                    ToTorch(args.block_table),
                    sequences.mul(paged ? 1 : 0),
                    key_offsets.slice(0, 0, -1).mul(paged ? 0 : 1),
                    args.seqused_k ? ToTorch(*args.seqused_k).to(at::kLong)
                                   : key_offsets.diff(),
                    attention.max_keys};
  batch.TakeOptions(attention, args);
  const std::vector<LengthGroup> groups =
      IsOnCpu(context)
          ? GroupByLength(attention)
          : GroupByRank(attention, batch.query_counts, batch.key_counts);
  for (const LengthGroup& group : groups) {
    const at::Tensor query_numbers = Counting(group.max_queries, q);
    const at::Tensor tokens = query_offsets.index_select(0, group.sequences)
                                  .unsqueeze(1)
                                  .add(query_numbers);
    PaddedBatch part = batch.Of(group);
    const at::Tensor rows = Clamped(tokens, q.size(0));
    part.queries = q.index({rows});
    if (batch.tree_mask) part.tree_mask = batch.tree_mask->index({rows});
    const Attended result = Attend(attention, part);

    const at::Tensor is_real =
        query_numbers.lt(part.query_counts.unsqueeze(1)).flatten();
    const auto store = [&](const at::Tensor& padded, const at::Tensor& packed) {
      StoreWhere(is_real, tokens.flatten(), tokens.flatten().mul(0),
                 padded.flatten(0, 1).to(packed.scalar_type()),
                 packed.unsqueeze(1));
    };
    store(result.out, out);
    if (lse) store(result.lse, lse->t());
  }
}

}  // namespace infini::ops::aten
