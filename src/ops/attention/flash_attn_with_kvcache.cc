#include "infini/ops/operators/flash_attn_with_kvcache.h"

#include "core/overlap.h"
#include "ops/attention/append.h"
#include "ops/attention/common_rules.h"
#include "outputs/flash_attn_with_kvcache.h"

namespace infini::ops {
namespace {

using Args = FlashAttnWithKvcacheArgs;

const int32_t* IndicesOf(const std::optional<Tensor>& tensor) {
  return tensor ? tensor->data<int32_t>() : nullptr;
}

// The most tokens that a row of the cache holds.
int64_t Capacity(const Args& args) {
  return Extent(args.k_cache, 1) *
         (args.block_table ? Extent(*args.block_table, 1) : 1);
}

}  // namespace

namespace rules {
namespace {

// New keys are stored in no order, while the queries are turned into `out`.
void CheckInPlace(const Args& args, const char* name, const Tensor& given,
                  const Tensor& cache) {
  if (given.numel() == 0) return;
  Require(!args.rotary_cos || !SameElements(args.out, given),
          "`out` is written and must not overlap `", name,
          "` when `rotary_cos` is given");
  Require(!(args.block_table || args.cache_batch_idx) ||
              !SameElements(cache, given),
          "`", name, "_cache` is written and must not overlap `", name,
          "` when `block_table` or `cache_batch_idx` is given");
}

void CheckNewKeys(const Args& args) {
  Require(args.k.has_value() == args.v.has_value(),
          "`k` and `v` must be given together");
  if (!args.k || !args.v) return;
  Require(static_cast<bool>(args.cache_seqlens),
          "`cache_seqlens` must be given with `k` and `v`");
  CheckHeads("k", *args.k, 4, args.q.dtype());
  RequireShape("k", *args.k,
               {args.q.size(0), args.k->size(1), args.k_cache.size(2),
                args.k_cache.size(3)});
  RequireDtype("v", *args.v, args.q.dtype());
  RequireShape("v", *args.v,
               {args.q.size(0), args.k->size(1), args.v_cache.size(2),
                args.v_cache.size(3)});
  RequireUnitLastStride("v", *args.v);
  CheckInPlace(args, "k", *args.k, args.k_cache);
  CheckInPlace(args, "v", *args.v, args.v_cache);
}

void CheckRotary(const Args& args) {
  Require(args.rotary_cos.has_value() == args.rotary_sin.has_value(),
          "`rotary_cos` and `rotary_sin` must be given together");
  if (!args.rotary_cos || !args.rotary_sin) return;
  Require(args.k.has_value(), "`k` and `v` must be given with `rotary_cos`");
  // `out` holds the turned queries.
  if (args.v_cache.size(3) != args.q.size(3))
    FailUnsupported("`rotary_cos` needs values as wide as the keys");
  CheckHeads("rotary_cos", *args.rotary_cos, 2, args.q.dtype());
  Require(2 * args.rotary_cos->size(1) <= args.q.size(3),
          "`rotary_cos` must be at most half as wide as a head of size ",
          args.q.size(3), ", got shape ", args.rotary_cos->shape());
  RequireLike("rotary_sin", *args.rotary_sin, *args.rotary_cos);
  RequireUnitLastStride("rotary_sin", *args.rotary_sin);
}

void CheckCacheIndices(const Args& args) {
  const size_t batches = args.q.size(0);
  if (args.cache_seqlens.tensor) {
    CheckIndexVector("cache_seqlens", *args.cache_seqlens.tensor, batches);
  }
  if (const auto length = args.cache_seqlens.number) {
    const int64_t room = Capacity(args) - (args.k ? Extent(*args.k, 1) : 0);
    Require(*length >= 0 && *length <= Min<int64_t>(room, kMaxTokens),
            "`cache_seqlens` must be from 0 to ", room, ", got ", *length);
  }
  if (args.cache_leftpad) {
    CheckIndexVector("cache_leftpad", *args.cache_leftpad, batches);
  }
  if (args.cache_batch_idx) {
    CheckIndexVector("cache_batch_idx", *args.cache_batch_idx, batches);
  } else if (!args.block_table) {
    Require(args.k_cache.size(0) >= batches, "`k_cache` must have a row for ",
            "each of the ", batches, " sequences, got shape ",
            args.k_cache.shape());
  }
}

}  // namespace

void CheckSizes(const Args& args) {
  RequireRank("q", args.q, 4);
  RequireRank("v_cache", args.v_cache, 4);
}

void Check(const Args& args) {
  RequireDtype("q", args.q, FloatTypes{});
  CheckHeads("q", args.q, 4, args.q.dtype());
  CheckStoredKeys(args, "k_cache", args.k_cache, 4);
  CheckQueriesAndKeys(args.q, "k_cache", args.k_cache);
  CheckSizes(args);
  CheckValues("v_cache", args.v_cache, "k_cache", args.k_cache);
  const size_t batches = args.q.size(0);
  RequireLike("out", args.out, SpecOfOut(args));
  CheckFlashOptions(
      args, batches, args.k_cache.size(2),
      args.cache_batch_idx ? std::nullopt : std::optional(batches));
  CheckNewKeys(args);
  CheckRotary(args);
  CheckCacheIndices(args);
  CheckBatchOptions(args);
  if (args.softmax_lse) {
    RequireLike("softmax_lse", *args.softmax_lse, SpecOfSoftmaxLse(args));
  }
}

}  // namespace rules

Attention::Attention(const Args& args)
    : Attention(args, args.k_cache, args.v_cache, args.v_scale) {
  TakeFlashOptions(args);
  TakeBatch(args);
  cache_lengths = IndicesOf(args.cache_seqlens.tensor);
  cache_rows = IndicesOf(args.cache_batch_idx);
  left_pads = IndicesOf(args.cache_leftpad);
  cache_length = static_cast<int>(args.cache_seqlens.number.value_or(capacity));
  cache_row_count = static_cast<int>(
      (args.block_table ? *args.block_table : args.k_cache).size(0));
  appended = args.k ? static_cast<int>(args.k->size(1)) : 0;
  max_keys = Min(cache_length + appended, capacity);
}

CacheAppend::CacheAppend(const Args& args, Attention& attention)
    : q(args.q),
      k(args.k.value()),
      v(args.v.value()),
      interleaved(args.rotary_interleaved),
      queries_advance(args.causal || args.window_size[0] >= 0 ||
                      args.window_size[1] >= 0) {
  if (!args.rotary_cos || !args.rotary_sin) return;
  cosines = Heads(Unsqueeze(*args.rotary_cos, 1));
  sines = Heads(Unsqueeze(*args.rotary_sin, 1));
  positions = Extent(*args.rotary_cos, 0);
  pairs = static_cast<int>(args.rotary_cos->size(1));
  if (pairs > 0) attention.q = attention.out;
}

}  // namespace infini::ops
