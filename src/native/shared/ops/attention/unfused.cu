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
#include "ops/attention/soundness.h"
#include "steps.h"

namespace infini::ops::shared {

namespace {

constexpr int64_t kMostScores = 1 << 24;

Tensor::Shape WithLastTwo(const Tensor& tensor, int64_t rows, int64_t columns) {
  Tensor::Shape shape = LeadingShape(tensor, 2);
  shape.push_back(rows);
  shape.push_back(columns);
  return shape;
}

// out = left * right, where each head of `right` may serve a group of `out`'s.
struct Product {
  // `tensor` with the batches of `out`, and its heads split into groups.
  Tensor Grouped(const Tensor& tensor) const {
    const Tensor whole = Expand(
        tensor, WithLastTwo(out, Extent(tensor, -2), Extent(tensor, -1)));
    if (right.ndim() < 3) return whole;
    const int64_t group = Extent(out, -3) / Extent(right, -3);
    const Tensor split = SplitLastDim(MoveToBack(whole, -3), group);
    return MoveToBack(MoveToBack(split, -4), -4);
  }

  Tensor GroupedRight() const {
    return right.ndim() < 3 ? right : Unsqueeze(right, -3);
  }

  // The walk over the rows of `out`, `left` and `more`, and the matrix of
  // `right` that each meets.
  template <typename... More>
  auto Rows(const More&... more) const {
    const Tensor rows = Grouped(out);
    const Tensor first_row = Narrow(GroupedRight(), -2, 0, 1);
    return RowsOf(rows, Grouped(left), Expand(first_row, rows.shape()),
                  Grouped(more)...);
  }

  void Multiply(const Context& context) const {
    if (out.numel() == 0) return;
    Run(context, MatmulArgs{Grouped(left), GroupedRight(), Grouped(out)});
  }

  Tensor left;
  Tensor right;
  Tensor out;
};

enum Operand { kOut, kLeft, kRight, kMask };

// Scales and masks a row of scores. It has a spare score after its keys, which
// is below every finite one. That takes all the weight where every key is
// hidden, so the result is zeros.
struct MaskRow {
  INFINI_OPS_HOST_DEVICE void operator()(int64_t row) const {
    const Offsets<4> offsets = rows.At(row);
    float* const line = scores + offsets[kOut];
    const int64_t last = is_causal ? first_query + row % queries : keys;
    const auto bias_of = [&](int64_t key) {
      if (key > last) return -kInfinity;
      if (!mask) return 0.0F;
      const float entry = mask.AtOffset(offsets[kMask] + key * mask.stride);
      return mask_is_added ? entry : entry == 0 ? -kInfinity : 0;
    };
    unsigned unsound = 0;
    for (int64_t key = team::Lane(); key < keys; key += team::kSize) {
      const float bias = bias_of(key);
      const float score = line[key] * scale;
      const bool is_hidden = bias == -kInfinity;
      unsound |= !is_hidden && !(fabsf(score) < kLargestSoundScore);
      line[key] = is_hidden ? -kInfinity : Max(score + bias, -FLT_MAX / 2);
    }
    if (team::Lane() == 0) line[keys] = -FLT_MAX;
    if (team::Largest(unsound) != 0) Redo(offsets, bias_of);
  }

  // Stores each score less the largest, which float can hold.
  template <typename BiasOf>
  INFINI_OPS_HOST_DEVICE void Redo(const Offsets<4>& offsets,
                                   BiasOf bias_of) const {
    const auto for_own_scores = [&](auto body) {
      for (int64_t key = team::Lane(); key < keys; key += team::kSize) {
        const float bias = bias_of(key);
        if (bias == -kInfinity) continue;
        WidestFloat dot = 0;
        for (int64_t i = 0; i < head_size; ++i) {
          dot += WidestFloat{q[offsets[kLeft] + i]} *
                 k[offsets[kRight] + key * head_size + i];
        }
        body(key, dot * scale + bias);
      }
    };
    WidestFloat largest = -kInfinity;
    for_own_scores([&](int64_t /*key*/, WidestFloat score) {
      largest = Max(largest, score);
    });
    largest = team::Largest(largest);
    for_own_scores([&](int64_t key, WidestFloat score) {
      scores[offsets[kOut] + key] =
          static_cast<float>(Max<WidestFloat>(score - largest, -FLT_MAX / 2));
    });
  }

  LoopNest<4> rows;
  float* scores;
  const float* q;
  const float* k;
  int64_t first_query;
  int64_t queries;
  int64_t keys;
  int64_t head_size;
  float scale;
  bool is_causal;
  AnyVector<float, TypeList<Float16, BFloat16, float, bool, uint8_t>> mask;
  bool mask_is_added = false;
};

// Sums again whatever is NaN, without the values whose weight is 0.
struct DropHiddenValues {
  INFINI_OPS_HOST_DEVICE void operator()(int64_t row) const {
    const Offsets<3> offsets = rows.At(row);
    for (int64_t i = team::Lane(); i < width; i += team::kSize) {
      float& result = sums[offsets[kOut] + i];
      if (!std::isnan(result)) continue;
      float sum = 0;
      for (int64_t key = 0; key < keys && !std::isnan(sum); ++key) {
        const float weight = weights[offsets[kLeft] + key];
        if (weight != 0) sum += weight * v[offsets[kRight] + key * width + i];
      }
      result = sum;
    }
  }

  LoopNest<3> rows;
  float* sums;
  const float* weights;
  const float* v;
  int64_t keys;
  int64_t width;
};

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
    const Product scoring{part(q), k, scores};
    scoring.Multiply(steps);

    const Tensor mask = args.attn_mask
                            ? part(Expand(*args.attn_mask,
                                          WithLastTwo(args.out, queries, keys)))
                            : scores;
    MaskRow task{scoring.Rows(mask),
                 padded.data<float>(),
                 scoring.left.data<float>(),
                 k.data<float>(),
                 first,
                 count,
                 keys,
                 Extent(q, -1),
                 scale,
                 args.is_causal};
    if (args.attn_mask) {
      task.mask = decltype(task.mask)(mask);
      task.mask.stride = mask.stride(-1);
      task.mask_is_added = Contains(FloatTypes{}, mask.dtype());
    }
    ForEachRow(steps, task.rows.count, keys, task);
    Run(steps, SoftmaxArgs{padded, -1, std::nullopt, padded});
    const Product summing{scores, v, part(sums)};
    summing.Multiply(steps);
    if (!args.attn_mask && !args.is_causal) continue;
    const DropHiddenValues drop{summing.Rows(),
                                summing.out.data<float>(),
                                scores.data<float>(),
                                v.data<float>(),
                                keys,
                                Extent(v, -1)};
    ForEachRow(steps, drop.rows.count, drop.width, drop);
  }
  Run(steps, CastArgs{sums, args.out});
}

}  // namespace infini::ops::shared
