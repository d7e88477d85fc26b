// Attention of any shape and mask, as two float32 products with a softmax
// between them, a few queries at a time.

#include <cfloat>
#include <cmath>

#include "core/loop_nest.h"
#include "core/views.h"
#include "native/shared/for_each.cuh"
#include "native/shared/ops/attention/unfused.h"
#include "native/shared/strided.h"
#include "native/shared/temporaries.h"
#include "steps.h"

namespace infini::ops::shared {

namespace {

constexpr int64_t kMostScores = 1 << 24;

// A row has a spare score after its keys, which is below every finite one. It
// takes all the weight where every key is hidden, so the result is zeros.
struct MaskRow {
  INFINI_OPS_HOST_DEVICE void operator()(int64_t row) const {
    const Offsets<2> offsets = rows.At(row);
    float* const line = scores + offsets[0];
    const int64_t last = is_causal ? first_query + row % queries : keys;
    for (int64_t key = team::Lane(); key < keys; key += team::kSize) {
      float score = line[key] * scale;
      bool is_hidden = key > last;
      if (mask) {
        const float entry = mask.AtOffset(offsets[1] + key * mask.stride);
        is_hidden |= entry == (mask_is_added ? -kInfinity : 0);
        if (mask_is_added) score += entry;
      }
      line[key] = is_hidden ? -kInfinity : Max(score, -FLT_MAX / 2);
    }
    if (team::Lane() == 0) line[keys] = -FLT_MAX;
  }

  LoopNest<2> rows;
  float* scores;
  int64_t first_query;
  int64_t queries;
  int64_t keys;
  float scale;
  bool is_causal;
  AnyVector<float, TypeList<Float16, BFloat16, float, bool, uint8_t>> mask;
  bool mask_is_added = false;
};

Tensor::Shape WithLastTwo(const Tensor& tensor, int64_t rows, int64_t columns) {
  Tensor::Shape shape = LeadingShape(tensor, 2);
  shape.push_back(rows);
  shape.push_back(columns);
  return shape;
}

// out = left * right, where each head of `right` may serve a group of `out`'s.
void MultiplyGroups(const Context& context, const Tensor& left,
                    const Tensor& right, const Tensor& out) {
  if (out.numel() == 0) return;
  if (right.ndim() < 3) return Run(context, MatmulArgs{left, right, out});
  const int64_t group = Extent(out, -3) / Extent(right, -3);
  const auto grouped = [&](const Tensor& tensor) {
    const Tensor whole = Expand(
        tensor, WithLastTwo(out, Extent(tensor, -2), Extent(tensor, -1)));
    const Tensor split = SplitLastDim(MoveToBack(whole, -3), group);
    return MoveToBack(MoveToBack(split, -4), -4);
  };
  Run(context, MatmulArgs{grouped(left), Unsqueeze(right, -3), grouped(out)});
}

}  // namespace

void AttendUnfused(const Context& context,
                   const ScaledDotProductAttentionArgs& args) {
  const int64_t queries = Extent(args.out, -2);
  const int64_t keys = Extent(args.key, -2);
  const int64_t batches = Numel(args.out) / (queries * Extent(args.out, -1));
  const int64_t step = Min(CeilDiv(kMostScores, batches * (keys + 1)), queries);
  const auto scale = static_cast<float>(args.scale.value_or(
      1 / std::sqrt(Max<double>(Extent(args.query, -1), 1))));

  Temporaries temporaries(context);
  const auto widened = [&](const Tensor& tensor) {
    const Tensor wide = temporaries.Take(tensor.shape(), DataType::kFloat32);
    if (wide.numel() > 0) Run(temporaries.context(), CastArgs{tensor, wide});
    return wide;
  };
  const Tensor q = widened(args.query);
  const Tensor k = SwapDims(widened(args.key), -1, -2);
  const Tensor v = widened(args.value);
  const Tensor sums = temporaries.Take(args.out.shape(), DataType::kFloat32);
  const Tensor room = temporaries.Take(WithLastTwo(args.out, step, keys + 1),
                                       DataType::kFloat32);
  const Context steps = temporaries.context();

  for (int64_t first = 0; first < queries; first += step) {
    const int64_t count = Min(step, queries - first);
    const auto part = [&](const Tensor& tensor) {
      return Narrow(tensor, -2, first, count);
    };
    const Tensor padded = Narrow(room, -2, 0, count);
    const Tensor scores = Narrow(padded, -1, 0, keys);
    MultiplyGroups(steps, part(q), k, scores);

    const Tensor mask = args.attn_mask
                            ? part(Expand(*args.attn_mask,
                                          WithLastTwo(args.out, queries, keys)))
                            : scores;
    MaskRow task{
        RowsOf(scores, mask), padded.data<float>(), first, count, keys, scale,
        args.is_causal};
    if (args.attn_mask) {
      task.mask = decltype(task.mask)(mask);
      task.mask.stride = mask.stride(-1);
      task.mask_is_added = Contains(FloatTypes{}, mask.dtype());
    }
    ForEachRow(steps, task.rows.count, keys, task);
    Run(steps, SoftmaxArgs{padded, -1, std::nullopt, padded});
    MultiplyGroups(steps, scores, v, part(sums));
  }
  Run(steps, CastArgs{sums, args.out});
}

}  // namespace infini::ops::shared
