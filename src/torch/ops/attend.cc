// Attention from plain products, for any device. It never synchronizes, so it
// works on padded sequences, a bounded number of scores at a time.

#include <ATen/ops/cat.h>

#include "ops/attention/soundness.h"
#include "torch/ops/attend.h"
#include "torch/ops/indexing.h"

namespace infini::ops::aten {

namespace {

constexpr int64_t kMostScores = 1 << 26;

// A weight of 0 does not hide a value that is not finite. So such values are
// summed as zeros, and added afterwards to the queries that see them.
struct Values {
  Values(const at::Tensor& given, bool may_be_hidden) : summed(given) {
    if (!may_be_hidden) return;
    summed = given.nan_to_num(0, 0, 0);
    // NaN counts as both infinities.
    infinities = at::cat({given.lt(kInfinity), given.gt(-kInfinity)}, -1)
                     .logical_not_()
                     .to(given.scalar_type());
  }

  // The weights are [B, Hk, group, queries, keys], and `visible` [B, queries,
  // keys].
  at::Tensor Sum(const at::Tensor& weights, const at::Tensor& visible) const {
    at::Tensor out = weights.flatten(2, 3).matmul(summed).unflatten(
        2, {weights.size(2), -1});
    if (!infinities.defined()) return out;
    const at::Tensor counts =
        visible.to(out.scalar_type()).unsqueeze(1).matmul(infinities);
    const std::vector<at::Tensor> seen =
        counts.masked_fill(counts.gt(0), kInfinity).unsqueeze(2).chunk(2, -1);
    return out.add_(seen[0]).sub_(seen[1]);
  }

  at::Tensor summed;  // [B, Hk, keys, D]
  at::Tensor infinities;
};

// What the tree mask leaves to the queries from `first` to `end`, as [B,
// queries, keys].
at::Tensor KeptByTree(const PaddedBatch& batch, const at::Tensor& tree_mask,
                      int64_t first, int64_t end) {
  const at::Tensor rows = tree_mask.slice(1, first, end);
  const at::Tensor columns = Counting(batch.max_keys, rows)
                                 .sub(batch.key_counts.unsqueeze(1))
                                 .add_(rows.size(2))
                                 .unsqueeze(1);
  return rows
      .gather(2, Clamped(columns, rows.size(2)).expand({-1, rows.size(1), -1}))
      .logical_or(columns.lt(0));
}

// The scores are [B, Hk, group, queries, keys], and `distances` and `kept`
// broadcast to [B, queries, keys].
Attended Weigh(const Attention& attention, const PaddedBatch& batch,
               const at::Tensor& scores, const at::Tensor& distances,
               const at::Tensor& kept, const Values& values) {
  scores.mul_(attention.scale);
  const float cap = scores.scalar_type() == at::kDouble
                        ? attention.given_softcap
                        : attention.softcap;
  if (cap > 0) scores.div_(cap).tanh_().mul_(cap);
  if (batch.slopes) {
    const at::Tensor slopes = batch.slopes->reshape(
        {-1, attention.kv_heads, attention.group(), 1, 1});
    scores.sub_(slopes.mul(distances.abs().unsqueeze(1).unsqueeze(1)));
  }
  const at::Tensor visible =
      distances.le(attention.window_left)
          .logical_and_(distances.ge(-attention.window_right))
          .logical_and_(kept);
  const at::Tensor hidden = visible.logical_not().unsqueeze(1).unsqueeze(1);
  scores.masked_fill_(hidden, -kInfinity);
  const at::Tensor weights = scores.softmax(-1).masked_fill_(hidden, 0);
  const at::Tensor out = values.Sum(weights, visible);
  const at::Tensor lse =
      scores.logsumexp(-1).masked_fill_(hidden.all(-1), kInfinity);
  return {out.flatten(1, 2).transpose(1, 2), lse.flatten(1, 2).transpose(1, 2)};
}

Attended AttendIn(at::ScalarType dtype, const Attention& attention,
                  const PaddedBatch& batch) {
  const at::Tensor q = batch.queries.to(dtype);
  if (batch.max_keys == 0 || batch.keys.numel() == 0 || q.numel() == 0) {
    return {
        q.new_zeros({q.size(0), q.size(1), q.size(2), attention.value_size}),
        q.new_full(q.sizes().slice(0, 3), kInfinity)};
  }
  const at::Tensor positions = batch.key_counts.sub(batch.query_counts)
                                   .unsqueeze(1)
                                   .add(Counting(q.size(1), q));
  const at::Tensor key_numbers = Counting(batch.max_keys, q);
  const auto [outer, token] =
      PlacesOf(batch, batch.first_keys.unsqueeze(1).add(key_numbers));
  const at::Tensor exists =
      key_numbers.lt(batch.key_counts.unsqueeze(1))
          .logical_and_(key_numbers.ge(
              positions.slice(1, 0, 1).sub(attention.window_left)))
          .logical_and_(Within(outer, batch.keys.size(0)));
  const c10::List<Optional<at::Tensor>> places{
      Clamped(outer, batch.keys.size(0)), token};
  const auto gather = [&](const at::Tensor& cache,
                          const std::optional<at::Tensor>& scales) {
    at::Tensor vectors =
        cache.index(places).view(ToTorch(attention.cache_dtype)).to(dtype);
    if (scales) vectors.mul_(scales->reshape({-1, 1}));
    // Unused slots may hold NaN.
    return vectors.where(exists.unsqueeze(-1).unsqueeze(-1), 0).transpose(1, 2);
  };
  const at::Tensor keys = gather(batch.keys, batch.key_scales).mT();
  const bool has_mask =
      Min(attention.window_left, attention.window_right) < kMaxTokens;
  const Values values(gather(batch.values, batch.value_scales),
                      (has_mask && q.size(1) > 1) || batch.tree_mask);

  const int64_t step =
      Max<int64_t>(kMostScores / (q.size(0) * q.size(2) * batch.max_keys), 1);
  std::vector<at::Tensor> outs;
  std::vector<at::Tensor> lses;
  for (int64_t first = 0; first < q.size(1); first += step) {
    const at::Tensor rows =
        q.slice(1, first, first + step)
            .transpose(1, 2)
            .reshape({q.size(0), attention.kv_heads, -1, q.size(3)});
    const at::Tensor distances =
        positions.slice(1, first, first + step).unsqueeze(-1).sub(key_numbers);
    at::Tensor kept = exists.unsqueeze(1);
    if (batch.tree_mask)
      kept = kept.logical_and(
          KeptByTree(batch, *batch.tree_mask, first, first + step));
    const Attended part =
        Weigh(attention, batch,
              rows.matmul(keys).unflatten(2, {attention.group(), -1}),
              distances, kept, values);
    outs.push_back(part.out);
    lses.push_back(part.lse);
  }
  return {at::cat(outs, 1), at::cat(lses, 1)};
}

bool IsSound(const Attended& result) {
  const at::Tensor scores = result.lse.nan_to_num(0, 0).abs_();
  return result.out.isfinite().all().item<bool>() &&
         scores.lt(kLargestSoundScore).all().item<bool>();
}

// Only on the CPU can a result be looked at, and redone, without synchronizing.
Attended AttendToKeys(const Attention& attention, const PaddedBatch& batch) {
  if (std::abs(attention.scale) < kLargestSoundScore) {
    Attended result = AttendIn(at::kFloat, attention, batch);
    if (!result.out.is_cpu() || IsSound(result)) return result;
  }
  return AttendIn(at::kDouble, attention, batch);
}

Attended WithSinks(const Attended& result, const at::Tensor& sinks) {
  const at::Tensor is_empty = result.lse.eq(kInfinity);
  const at::Tensor lse = result.lse.masked_fill(is_empty, -kInfinity);
  const at::Tensor share = lse.sub(sinks).sigmoid_().masked_fill_(is_empty, 0);
  const at::Tensor joined = lse.logaddexp(sinks.to(lse.scalar_type()));
  return {result.out.mul(share.unsqueeze(-1)),
          joined.masked_fill(joined.eq(-kInfinity), kInfinity)};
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

PaddedBatch PaddedBatch::Of(const LengthGroup& group) const {
  PaddedBatch part = *this;
  for (at::Tensor* vector :
       {&part.query_counts, &part.rows, &part.first_keys, &part.key_counts})
    *vector = vector->index_select(0, group.sequences);
  if (slopes && slopes->dim() == 2)
    part.slopes = slopes->index_select(0, group.sequences);
  part.max_keys = group.max_keys;
  return part;
}

Attended Attend(const Attention& attention, const PaddedBatch& batch) {
  const Attended result = AttendToKeys(attention, batch);
  return batch.sinks ? WithSinks(result, *batch.sinks) : result;
}

}  // namespace infini::ops::aten
