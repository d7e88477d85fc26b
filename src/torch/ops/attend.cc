// Attention from plain products, for any device. It never reads an index on the
// host, so it works on padded sequences, a bounded number of scores at a time.

#include <ATen/ops/cat.h>

#include "torch/ops/attend.h"
#include "torch/ops/indexing.h"

namespace infini::ops::aten {

namespace {

constexpr int64_t kMostScores = 1 << 26;

// The scores are [B, Hk, group, queries, keys], and `distances` [B, queries,
// keys].
Attended Weigh(const Attention& attention, const PaddedBatch& batch,
               at::Tensor scores, const at::Tensor& distances,
               const at::Tensor& exists, const at::Tensor& values) {
  scores.mul_(attention.scale);
  if (attention.softcap > 0)
    scores = scores.div_(attention.softcap).tanh_().mul_(attention.softcap);
  if (batch.slopes) {
    const at::Tensor slopes = batch.slopes->reshape(
        {-1, attention.kv_heads, attention.group(), 1, 1});
    scores.sub_(slopes.mul(distances.abs().unsqueeze(1).unsqueeze(1)));
  }
  const at::Tensor visible =
      distances.le(attention.window_left)
          .logical_and_(distances.ge(-attention.window_right))
          .logical_and_(exists.unsqueeze(1));
  const at::Tensor hidden = visible.logical_not().unsqueeze(1).unsqueeze(1);
  scores.masked_fill_(hidden, -kInfinity);
  const at::Tensor weights = scores.softmax(-1).masked_fill_(hidden, 0);
  const at::Tensor out = weights.flatten(2, 3).matmul(values).unflatten(
      2, {attention.group(), -1});
  const at::Tensor lse =
      scores.logsumexp(-1).masked_fill_(hidden.all(-1), kInfinity);
  return {out.flatten(1, 2).transpose(1, 2), lse.flatten(1, 2).transpose(1, 2)};
}

}  // namespace

std::pair<at::Tensor, at::Tensor> PlacesOf(const PaddedBatch& batch,
                                           const at::Tensor& tokens) {
  const at::Tensor rows = batch.rows.unsqueeze(1).expand_as(tokens);
  const int64_t size = batch.keys.size(1);
  if (!batch.block_table) return {rows, Clamped(tokens, size)};
  const at::Tensor& table = *batch.block_table;
  const at::Tensor pages =
      table.index({Clamped(rows, table.size(0)),
                   Clamped(tokens.div(size, "floor"), table.size(1))});
  return {pages.to(at::kLong), tokens.remainder(size)};
}

Attended Attend(const Attention& attention, const PaddedBatch& batch) {
  const at::Tensor q = Widened(batch.queries);
  if (attention.max_keys == 0 || batch.keys.numel() == 0 || q.numel() == 0) {
    return {q.new_zeros(q.sizes()),
            q.new_full(q.sizes().slice(0, 3), kInfinity)};
  }
  const at::Tensor key_numbers = Counting(attention.max_keys, q);
  const auto [outer, token] =
      PlacesOf(batch, batch.first_keys.unsqueeze(1).add(key_numbers));
  const at::Tensor exists =
      key_numbers.lt(batch.key_counts.unsqueeze(1))
          .logical_and_(Within(outer, batch.keys.size(0)));
  const c10::List<std::optional<at::Tensor>> places{
      Clamped(outer, batch.keys.size(0)), token};
  const auto gather = [&](const at::Tensor& cache,
                          const std::optional<at::Tensor>& scales) {
    at::Tensor vectors =
        cache.index(places).view(ToTorch(attention.cache_dtype)).to(at::kFloat);
    if (scales) vectors.mul_(scales->reshape({-1, 1}));
    // Unused slots may hold NaN.
    return vectors.where(exists.unsqueeze(-1).unsqueeze(-1), 0).transpose(1, 2);
  };
  const at::Tensor keys = gather(batch.keys, batch.key_scales).mT();
  const at::Tensor values = gather(batch.values, batch.value_scales);
  const at::Tensor positions = batch.key_counts.sub(batch.query_counts)
                                   .unsqueeze(1)
                                   .add(Counting(q.size(1), q));

  const int64_t step = Max<int64_t>(
      kMostScores / (q.size(0) * q.size(2) * attention.max_keys), 1);
  std::vector<at::Tensor> outs;
  std::vector<at::Tensor> lses;
  for (int64_t first = 0; first < q.size(1); first += step) {
    const at::Tensor rows =
        q.slice(1, first, first + step)
            .transpose(1, 2)
            .reshape({q.size(0), attention.kv_heads, -1, q.size(3)});
    const at::Tensor distances =
        positions.slice(1, first, first + step).unsqueeze(-1).sub(key_numbers);
    const Attended part =
        Weigh(attention, batch,
              rows.matmul(keys).unflatten(2, {attention.group(), -1}),
              distances, exists, values);
    outs.push_back(part.out);
    lses.push_back(part.lse);
  }
  return {at::cat(outs, 1), at::cat(lses, 1)};
}

}  // namespace infini::ops::aten
