#include "infini/ops/operators/flash_attn_varlen_func.h"

#include "ops/attention/common_rules.h"
#include "outputs/flash_attn_varlen_func.h"

namespace infini::ops {
namespace rules {

void CheckSizes(const FlashAttnVarlenFuncArgs& args) {
  RequireRank("q", args.q, 3);
  RequireRank("v", args.v, 3, 4);
}

void Check(const FlashAttnVarlenFuncArgs& args) {
  RequireDtype("q", args.q, FloatTypes{});
  CheckHeads("q", args.q, 3, args.q.dtype());
  CheckStoredKeys(args, "k", args.k, args.block_table ? 4 : 3);
  CheckQueriesAndKeys(args.q, "k", args.k);
  CheckSizes(args);
  CheckValues("v", args.v, "k", args.k);

  const size_t offsets = args.cu_seqlens_q.numel();
  Require(offsets >= 1 && offsets <= kMaxTokens,
          "`cu_seqlens_q` must hold one more offset than there are sequences, "
          "got shape ",
          args.cu_seqlens_q.shape());
  CheckIndexVector("cu_seqlens_q", args.cu_seqlens_q, offsets);
  CheckIndexVector("cu_seqlens_k", args.cu_seqlens_k, offsets);
  if (args.seqused_k)
    CheckIndexVector("seqused_k", *args.seqused_k, offsets - 1);
  Require(args.max_seqlen_q >= 0 && args.max_seqlen_k >= 0,
          "`max_seqlen_q` and `max_seqlen_k` must not be negative, got ",
          args.max_seqlen_q, " and ", args.max_seqlen_k);
  RequireLike("out", args.out, SpecOfOut(args));
  CheckFlashOptions(args, offsets - 1, args.k.size(-2), offsets - 1);
  if (args.dropout_p != 0) {
    FailUnsupported("`dropout_p` must be 0, got ", args.dropout_p);
  }

  const bool wanted = args.return_attn_probs;
  RequireGivenIf("softmax_lse", args.softmax_lse, "return_attn_probs", wanted);
  RequireGivenIf("s_dmask", args.s_dmask, "return_attn_probs", wanted);
  if (args.softmax_lse) {
    RequireLike("softmax_lse", *args.softmax_lse, SpecOfSoftmaxLse(args));
  }
  if (args.s_dmask) RequireLike("s_dmask", *args.s_dmask, SpecOfSDmask(args));
}

}  // namespace rules

Attention::Attention(const FlashAttnVarlenFuncArgs& args)
    : Attention(args, args.k, args.v, args.v_scale) {
  TakeFlashOptions(args);
  batches = static_cast<int>(args.cu_seqlens_q.size(0) - 1);
  query_offsets = args.cu_seqlens_q.data<int32_t>();
  if (args.seqused_k) key_counts = args.seqused_k->data<int32_t>();
  if (!args.seqused_k || !args.block_table)
    key_offsets = args.cu_seqlens_k.data<int32_t>();
  total_queries = static_cast<int>(args.q.size(0));
  max_queries =
      static_cast<int>(Min<int64_t>(args.max_seqlen_q, total_queries));
  max_keys = static_cast<int>(Min<int64_t>(args.max_seqlen_k, capacity));
  if (args.softmax_lse) lse = Heads::OfLogSumExps(*args.softmax_lse);
}

}  // namespace infini::ops
