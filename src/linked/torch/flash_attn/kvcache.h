#ifndef INFINI_OPS_LINKED_TORCH_FLASH_ATTN_KVCACHE_H_
#define INFINI_OPS_LINKED_TORCH_FLASH_ATTN_KVCACHE_H_

#include "core/views.h"
#include "infini/ops/operators/flash_attn_with_kvcache.h"
#include "linked/torch/flash_attn/common.h"

namespace infini::ops::linked {

template <typename... More>
using KvcacheFunction = std::vector<at::Tensor>(
    at::Tensor& q, const at::Tensor& k_cache, const at::Tensor& v_cache,
    MaybeConstTensor& k, MaybeConstTensor& v, MaybeConstTensor& seqlens_k,
    MaybeConstTensor& rotary_cos, MaybeConstTensor& rotary_sin,
    MaybeConstTensor& cache_batch_idx, MaybeConstTensor& leftpad_k,
    MaybeTensor& block_table, MaybeTensor& alibi_slopes, MaybeTensor& out,
    float softmax_scale, bool is_causal, int window_size_left,
    int window_size_right, float softcap, bool is_rotary_interleaved,
    int num_splits, More...);

inline void RequireWithinLimits(const FlashAttnWithKvcacheArgs& args,
                                int capacity) {
  if (args.block_table && (args.cache_batch_idx || args.cache_leftpad)) {
    FailUnsupported(
        "flash-attn takes neither `cache_batch_idx` nor `cache_leftpad` with "
        "`block_table`");
  }
  if (args.rotary_cos && args.rotary_cos->size(1) % 8 != 0) {
    FailUnsupported("flash-attn turns a multiple of 16 channels, got ",
                    2 * args.rotary_cos->size(1));
  }
  if (args.rotary_cos && Extent(*args.rotary_cos, 0) < capacity) {
    FailUnsupported(
        "flash-attn takes a `rotary_cos` with a row for each of the cache's ",
        capacity, " positions, got shape ", args.rotary_cos->shape());
  }
  if (args.k && Extent(args.q, 1) > capacity) {
    FailUnsupported(
        "flash-attn appends with at most as many queries as the cache's ",
        capacity, " positions, got ", args.q.size(1));
  }
  if (args.k && !(IsAddressable(args.k_cache) && IsAddressable(args.v_cache))) {
    FailUnsupported(
        "flash-attn appends only to caches that are aligned to 16 bytes");
  }
  if (args.k_cache.numel() == 0)
    FailUnsupported("flash-attn takes no empty `k_cache`");
}

template <typename Function>
void RunKvcache(const FlashAttnWithKvcacheArgs& args, Function function) {
  const Attention attention(args);
  RequireWithinLimits(attention);
  RequireWithinLimits(args, attention.capacity);
  if (args.q.numel() == 0) FailUnsupported("flash-attn takes no empty `q`");
  at::Tensor q = Addressable(args.q);
  MaybeConstTensor k = MaybeDense(args.k);
  MaybeConstTensor v = MaybeDense(args.v);
  const bool is_constant =
      args.cache_seqlens.number || (args.cache_leftpad && !args.cache_seqlens);
  MaybeConstTensor lengths =
      is_constant ? q.new_full({attention.batches}, attention.cache_length,
                               q.options().dtype(at::kInt))
                  : aten::ToTorch(args.cache_seqlens.tensor);
  MaybeConstTensor cosines = MaybeDense(args.rotary_cos);
  MaybeConstTensor sines = MaybeDense(args.rotary_sin);
  MaybeConstTensor rows = aten::ToTorch(args.cache_batch_idx);
  MaybeConstTensor pads = aten::ToTorch(args.cache_leftpad);
  MaybeTensor table = MaybeDense(args.block_table);
  MaybeTensor slopes = MaybeDense(args.alibi_slopes);
  MaybeTensor
      out;  // When it regroups the heads, it refuses one of the natural shape.
  const std::vector<at::Tensor> results =
      function(q, Addressable(args.k_cache), Addressable(args.v_cache), k, v,
               lengths, cosines, sines, rows, pads, table, slopes, out,
               attention.scale, args.causal, WindowOf(attention.window_left),
               WindowOf(attention.window_right), attention.softcap,
               args.rotary_interleaved, Min(attention.requested_splits, 128));
  aten::ToTorch(args.out).copy_(results[0]);
  StoreLogSumExp(results[1], args.softmax_lse);
}

}  // namespace infini::ops::linked

#endif  // INFINI_OPS_LINKED_TORCH_FLASH_ATTN_KVCACHE_H_
