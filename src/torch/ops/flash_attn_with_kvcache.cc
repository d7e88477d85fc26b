#include "infini/ops/operators/flash_attn_with_kvcache.h"
#include "ops/attention/index_checks.h"
#include "torch/ops/attend.h"
#include "torch/ops/cache.h"
#include "torch/ops/rotation.h"

namespace infini::ops::aten {

namespace {

using Args = FlashAttnWithKvcacheArgs;

// A copy of `heads` [B, L, H, D], turned for `positions` [B, L or 1].
at::Tensor Turned(const at::Tensor& heads, const at::Tensor& positions,
                  const Args& args) {
  if (!args.rotary_cos || args.rotary_cos->numel() == 0) return heads;
  const at::Tensor rows =
      Clamped(positions, static_cast<int64_t>(args.rotary_cos->size(0)))
          .unsqueeze(-1);
  at::Tensor turned = heads.clone();
  Rotate(turned, Widened(ToTorch(*args.rotary_cos).index({rows})),
         Widened(ToTorch(args.rotary_sin.value()).index({rows})),
         args.rotary_interleaved);
  return turned;
}

void AppendKeys(const Context& context, Attention attention, const Args& args,
                const at::Tensor& cached, PaddedBatch& batch) {
  const CacheAppend append(args, attention);
  if (IsOnCpu(context)) rules::CheckRotaryPositions(attention, append);
  const at::Tensor tokens =
      cached.unsqueeze(1).add(Counting(attention.appended, cached));
  const at::Tensor steps =
      Counting(append.queries_advance ? attention.max_queries : 1, cached);
  batch.queries = Turned(batch.queries, cached.unsqueeze(1).add(steps), args);
  at::Tensor keys = ToTorch(args.k.value());
  at::Tensor values = ToTorch(args.v.value());
  if (attention.has_float8_cache()) {
    keys = Quantized(Turned(Widened(keys), tokens, args), attention.cache_dtype,
                     batch.key_scales);
    values = Quantized(values, attention.cache_dtype, batch.value_scales);
  } else {
    keys = Turned(keys, tokens, args);
  }
  const auto [outer, token] = PlacesOf(batch, tokens);
  const at::Tensor fits = Within(tokens, attention.capacity).flatten();
  StoreWhere(fits, outer.flatten(), token.flatten(), keys.flatten(0, 1),
             batch.keys);
  StoreWhere(fits, outer.flatten(), token.flatten(), values.flatten(0, 1),
             batch.values);
}

}  // namespace

void FlashAttnWithKvcache(const Context& context, const Args& args) {
  const Attention attention(args);
  if (IsOnCpu(context)) rules::CheckCacheIndices(attention);
  const at::Tensor q = ToTorch(args.q);
  const at::Tensor out = ToTorch(args.out);
  const auto lse = ToTorch(args.softmax_lse);
  const at::Tensor sequences = Counting(attention.batches, q);
  const auto given_or = [&](const std::optional<Tensor>& given, int64_t value) {
    return given ? ToTorch(*given).to(at::kLong)
                 : sequences.new_full(sequences.sizes(), value);
  };
  const at::Tensor cached =
      given_or(args.cache_seqlens.tensor, attention.cache_length);
  const at::Tensor pads = given_or(args.cache_leftpad, 0);
  PaddedBatch batch{
      q,
      given_or(std::nullopt, attention.max_queries),
      ToTorch(args.k_cache),
      ToTorch(args.v_cache),
      ToTorch(args.block_table),
      args.cache_batch_idx ? given_or(args.cache_batch_idx, 0) : sequences,
      pads,
      cached.add(attention.appended).sub_(pads),
      attention.max_keys};
  batch.TakeOptions(attention, args);
  if (args.k) AppendKeys(context, attention, args, cached, batch);
  const std::vector<LengthGroup> groups =
      IsOnCpu(context)
          ? GroupByLength(attention)
          : std::vector<LengthGroup>{
                {sequences, attention.max_queries, attention.max_keys}};
  for (const LengthGroup& group : groups) {
    PaddedBatch part = batch.Of(group);
    part.queries = batch.queries.index_select(0, group.sequences);
    if (batch.tree_mask)
      part.tree_mask = batch.tree_mask->index_select(0, group.sequences);
    const Attended result = Attend(attention, part);
    const auto store = [&](const at::Tensor& rows, const at::Tensor& all) {
      all.index_put_({group.sequences}, rows.to(all.scalar_type()));
    };
    store(result.out, out);
    if (lse) store(result.lse.transpose(1, 2), *lse);
  }
}

}  // namespace infini::ops::aten
