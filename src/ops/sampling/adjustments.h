#ifndef INFINI_OPS_OPS_SAMPLING_ADJUSTMENTS_H_
#define INFINI_OPS_OPS_SAMPLING_ADJUSTMENTS_H_

// The definition of `adjust_logits`, which gives the same bits on every device.

#include <cmath>

#include "infini/ops/operators/adjust_logits.h"
#include "ops/sampling/rows.h"

namespace infini::ops {

// A matrix with any strides, which may be absent. A vector serves every row.
template <typename T, typename Types>
struct RowLists {
  explicit RowLists(const std::optional<Tensor>& tensor) : elements(tensor) {
    if (!tensor) return;
    length = static_cast<int64_t>(tensor->size(-1));
    row_stride = tensor->ndim() == 2 ? tensor->stride(0) : 0;
    stride = tensor->stride(-1);
  }

  INFINI_OPS_HOST_DEVICE T operator()(int64_t row, int64_t i) const {
    return elements.AtOffset(row * row_stride + i * stride);
  }

  AnyVector<T, Types> elements;
  int64_t length = 0;
  int64_t row_stride = 0;
  int64_t stride = 0;
};

using TokenLists = RowLists<int64_t, IndexTypes>;

// What a row's history holds of one token: twice its count in the output, plus
// 1 if it is in the prompt.
using Mentions = unsigned;

class Penalties {
 public:
  // Whatever a tensor holds, NaN is no penalty, nor is a repetition penalty of
  // 0 or less.
  INFINI_OPS_HOST_DEVICE Penalties(float repetition, float frequency,
                                   float presence)
      : repetition_(repetition > 0 ? repetition : 1),
        reciprocal_(1 / repetition_),
        frequency_(frequency == frequency ? frequency : 0),
        presence_(presence == presence ? presence : 0) {}

  // With no branch or division, since a GPU applies it to every logit.
  INFINI_OPS_HOST_DEVICE float Apply(float logit, Mentions mentions) const {
    const float factor = logit > 0 ? reciprocal_ : repetition_;
    const float scaled = mentions > 0 ? logit * factor : logit;
    const unsigned count = mentions / 2;
    const float charged =
        fmaf(-frequency_, static_cast<float>(count), scaled) - presence_;
    return mentions > 1 ? charged : scaled;
  }

 private:
  float repetition_;
  float reciprocal_;
  float frequency_;
  float presence_;
};

struct Adjustments : LogitRows {
  explicit Adjustments(const AdjustLogitsArgs& args);

  // The row of the mask, or -1. Of several, the last counts.
  INFINI_OPS_HOST_DEVICE int64_t MaskOf(int64_t row) const {
    if (!bitmask_rows.elements) return mask_count > 0 ? row : -1;
    int64_t mask = mask_count - 1;
    while (mask >= 0 && bitmask_rows(0, mask) != row) --mask;
    return mask;
  }

  INFINI_OPS_HOST_DEVICE Penalties PenaltiesOf(int64_t row) const {
    return {repetition[row], frequency[row], presence[row]};
  }

  INFINI_OPS_HOST_DEVICE float& Out(int64_t row, int64_t token) const {
    return out[row * out_strides[0] + token * out_strides[1]];
  }

  RowLists<int32_t, TypeList<int32_t>> bitmask;
  TokenLists bitmask_rows;
  int64_t mask_count;
  RowLists<float, FloatTypes> bias;
  bool has_dense_bias;
  TokenLists bias_tokens;  // Of repeated ones, the last counts.
  TokenLists prompt_tokens;
  TokenLists output_tokens;
  RowFloats repetition;
  RowFloats frequency;
  RowFloats presence;
  float* out;
  int64_t out_strides[2];
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_SAMPLING_ADJUSTMENTS_H_
