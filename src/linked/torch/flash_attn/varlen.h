#ifndef INFINI_OPS_LINKED_TORCH_FLASH_ATTN_VARLEN_H_
#define INFINI_OPS_LINKED_TORCH_FLASH_ATTN_VARLEN_H_

#include <ATen/core/Generator.h>

#include "infini/ops/operators/flash_attn_varlen_func.h"
#include "linked/torch/flash_attn/common.h"

namespace infini::ops::linked {

template <typename... More>
using VarlenFunction = std::vector<at::Tensor>(
    at::Tensor& q, const at::Tensor& k, const at::Tensor& v, MaybeTensor& out,
    const at::Tensor& cu_seqlens_q, const at::Tensor& cu_seqlens_k,
    MaybeTensor& seqused_k, MaybeConstTensor& leftpad_k,
    MaybeTensor& block_table, MaybeTensor& alibi_slopes, int max_seqlen_q,
    int max_seqlen_k, float p_dropout, float softmax_scale, bool zero_tensors,
    bool is_causal, int window_size_left, int window_size_right, float softcap,
    bool return_softmax, std::optional<at::Generator> generator, More...);

template <typename Function>
void RunVarlen(const FlashAttnVarlenFuncArgs& args, Function function) {
  const Attention attention(args);
  RequireWithinLimits(attention);
  if (attention.batches == 0) return;
  at::Tensor q = Addressable(args.q);
  MaybeTensor none;
  MaybeConstTensor no_padding;
  MaybeTensor table = MaybeDense(args.block_table);
  MaybeTensor slopes = MaybeDense(args.alibi_slopes);
  // Told of one query, it regroups the heads, and miscounts empty sequences.
  const int max_queries = Max(attention.max_queries, 2);
  const std::vector<at::Tensor> results = function(
      q, Addressable(args.k), Addressable(args.v), none,
      aten::ToTorch(args.cu_seqlens_q), aten::ToTorch(args.cu_seqlens_k), none,
      no_padding, table, slopes, max_queries,
      // It takes a window that is longer than this for none.
      Max(attention.max_keys, attention.max_keys > 0 ? max_queries : 0), 0.0F,
      attention.scale, false, args.causal, WindowOf(attention.window_left),
      WindowOf(attention.window_right), attention.softcap, false, std::nullopt);
  aten::ToTorch(args.out).copy_(results[0]);
  // Before 2.7 it returns its padded inputs too.
  StoreLogSumExp(results[results.size() == 8 ? 5 : 1], args.softmax_lse);
}

}  // namespace infini::ops::linked

#endif  // INFINI_OPS_LINKED_TORCH_FLASH_ATTN_VARLEN_H_
