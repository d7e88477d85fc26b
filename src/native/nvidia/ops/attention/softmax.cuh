#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SOFTMAX_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SOFTMAX_CUH_

// The running softmax over a thread's rows of scores. Four neighbouring lanes
// share each row. `S` says where a thread's rows lie and how to walk them.

#include "native/cuda/device/reduce.cuh"
#include "native/nvidia/ops/attention/row_block.cuh"
#include "native/nvidia/ptx/math.cuh"

namespace infini::ops::nvidia {

// Whether scores need only a positive factor, which the exponent can apply.
INFINI_OPS_HOST_DEVICE bool HasPlainScores(const Attention& attention) {
  return attention.softcap == 0 && attention.slopes == nullptr &&
         attention.scale > 0;
}

// What turns scores, adjusted unless they are plain, into base-2 exponents.
__device__ inline float ExponentScale(const Attention& attention) {
  return HasPlainScores(attention) ? attention.scale * kLog2E : kLog2E;
}

// Applies the scale, the soft cap and ALiBi. Column 0 is key `first_key`.
template <typename S>
__device__ void AdjustScores(const Attention& attention, const RowBlock& block,
                             int first_key, typename S::Scores& scores) {
  const float cap = attention.softcap;
  const float scale =
      cap > 0 ? __fdividef(attention.scale, cap) : attention.scale;
#pragma unroll
  for (int own = 0; own < S::kOwnRows; ++own) {
    const int row = S::RowOf(own);
    const float slope =
        attention.SlopeOf(block.sequence.batch, block.HeadOf(attention, row));
    const int distance =
        block.sequence.PositionOf(block.QueryOf(attention, row)) - first_key;
    scores.ForEachIn(own, [&](int column, float& score) {
      score = cap > 0 ? cap * ptx::Tanh(score * scale) : score * scale;
      score -= slope * abs(distance - column);
    });
  }
}

// Hides the keys outside each row's window, and those from `end_key` on.
template <typename S>
__device__ void MaskScores(const Attention& attention, const RowBlock& block,
                           int first_key, int end_key,
                           typename S::Scores& scores) {
#pragma unroll
  for (int own = 0; own < S::kOwnRows; ++own) {
    const KeyRange visible = block.VisibleKeys(attention, S::RowOf(own));
    const int begin = visible.begin - first_key;
    const int end = Max(Min(visible.end, end_key), 0) - first_key;
    scores.ForEachIn(own, [&](int column, float& score) {
      if (column < begin || column >= end) score = -kInfinity;
    });
  }
}

template <typename S>
class RunningSoftmax {
 public:
  __device__ RunningSoftmax() {
#pragma unroll
    for (float& largest : largest_) largest = -kInfinity;
  }

  // Turns scores into weights, and rescales the outputs summed so far.
  __device__ void Update(float scale, typename S::Scores& scores,
                         typename S::Outputs& outputs) {
#pragma unroll
    for (int own = 0; own < S::kOwnRows; ++own) {
      float largest = largest_[own];
      scores.ForEachIn(
          own, [&](int, float score) { largest = fmaxf(largest, score); });
      largest = cuda::ReduceLanes(largest, 4,
                                  [](float a, float b) { return fmaxf(a, b); });
      const float shift = Shift(largest);
      const float decay = ptx::Exp2((largest_[own] - shift) * scale);
      largest_[own] = largest;
      totals_[own] *= decay;
      scores.ForEachIn(own, [&](int, float& score) {
        score = ptx::Exp2(fmaf(score, scale, -shift * scale));
        totals_[own] += score;
      });
      outputs.ForEachIn(own, [&](int, float& output) { output *= decay; });
    }
  }

  // Divides a row's outputs by its total, and returns its base-2 log-sum-exp.
  __device__ float Normalize(float scale, int own,
                             typename S::Outputs& outputs) {
    const float total = cuda::ReduceLanes(totals_[own], 4, cuda::Plus());
    const float factor = total == 0 ? 0 : __fdividef(1, total);
    outputs.ForEachIn(own, [&](int, float& output) { output *= factor; });
    return Shift(largest_[own]) * scale + __log2f(total);
  }

 private:
  float largest_[S::kOwnRows];
  float totals_[S::kOwnRows] = {};  // Of this lane's columns.
};

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SOFTMAX_CUH_
