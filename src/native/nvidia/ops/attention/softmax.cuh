// The online softmax over a thread's rows of scores. Four neighbouring lanes
// share each row.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SOFTMAX_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SOFTMAX_CUH_

#include "native/cuda/device/reduce.cuh"
#include "native/cuda/ops/attention/row_block.cuh"
#include "native/nvidia/tile/fragments.cuh"

namespace infini::ops::nvidia {

using cuda::RowBlock;
using cuda::Shift;

// Whether scores need only a positive factor, which the exponent can apply.
INFINI_OPS_HOST_DEVICE bool HasPlainScores(const Attention& attention) {
  return attention.softcap == 0 && attention.slopes == nullptr &&
         attention.scale > 0;
}

// What turns scores, adjusted unless they are plain, into base-2 exponents.
INFINI_OPS_HOST_DEVICE float ExponentScale(const Attention& attention) {
  return HasPlainScores(attention) ? attention.scale * kLog2E : kLog2E;
}

// Applies the scale, the soft cap and ALiBi to one of a thread's rows, which is
// `row` of the block. Column 0 is key `first_key`.
template <typename Scores>
__device__ void AdjustScores(const Attention& attention, const RowBlock& block,
                             int row, int first_key, int own, Scores& scores) {
  const float cap = attention.softcap;
  const float scale =
      cap > 0 ? __fdividef(attention.scale, cap) : attention.scale;
  if (cap > 0) {
    scores.ForEachIn(own, [&](int, float& score) {
      score = cap * ptx::Tanh(score * scale);
    });
  } else {
    scores.ForEachIn(own, [&](int, float& score) { score *= scale; });
  }
  if (attention.slopes == nullptr) return;
  const float slope =
      attention.SlopeOf(block.sequence.batch, block.HeadOf(attention, row));
  const int distance =
      block.sequence.PositionOf(block.QueryOf(attention, row)) - first_key -
      Scores::FirstColumn();
  scores.ForEachIn(own, [&](int i, float& score) {
    score -= slope * abs(distance - Scores::ColumnStep(i));
  });
}

// Hides the keys outside `visible` from one of a thread's rows.
template <typename Scores>
__device__ void MaskScores(KeyRange visible, int first_key, int own,
                           Scores& scores) {
  const int begin = visible.begin - first_key - Scores::FirstColumn();
  const int end = Max(visible.end, 0) - first_key - Scores::FirstColumn();
  scores.ForEachIn(own, [&](int i, float& score) {
    if (Scores::ColumnStep(i) >= end) score = -kInfinity;
  });
  if (!__any_sync(~0U, begin > 0)) return;
  scores.ForEachIn(own, [&](int i, float& score) {
    if (Scores::ColumnStep(i) < begin) score = -kInfinity;
  });
}

template <int kOwnRows>
class RunningSoftmax {
 public:
  __device__ RunningSoftmax() {
#pragma unroll
    for (float& shift : shifts_) shift = -kInfinity;
#pragma unroll
    for (float& decay : decays_) decay = 1;
  }

  // Turns scores into weights. `Rescale` must follow before they are summed.
  template <int kFirst = 0, int kEnd = kOwnRows, typename Scores>
  __device__ void Weigh(float scale, Scores& scores) {
#pragma unroll
    for (int own = kFirst; own < kEnd; ++own) {
      // Two chains, so that neither waits on the other.
      float largest[2] = {scores.At(own, 0), scores.At(own, 1)};
      scores.ForEachIn(own, [&](int i, float score) {
        if (i >= 2) largest[i % 2] = fmaxf(largest[i % 2], score);
      });
      const float peak =
          scale *
          cuda::ReduceLanes(fmaxf(largest[0], largest[1]), 4,
                            [](float a, float b) { return fmaxf(a, b); });
      const bool grows = peak > shifts_[own] + kHeadroom;
      decays_[own] = grows ? ptx::Exp2(shifts_[own] - peak) : 1;
      shifts_[own] = grows ? peak : shifts_[own];
    }
#pragma unroll
    for (int own = kFirst; own < kEnd; ++own) {
      const float shift = Shift(shifts_[own]);
      totals_[own] *= decays_[own];
      scores.ForEachIn(own, [&](int, float& score) {
        score = ptx::Exp2(fmaf(score, scale, -shift));
        totals_[own] += score;
      });
    }
  }

  template <typename Outputs>
  __device__ void Rescale(Outputs& outputs) const {
    bool has_decayed = false;
#pragma unroll
    for (const float decay : decays_) has_decayed |= decay != 1;
    if (!__any_sync(~0U, has_decayed)) return;
#pragma unroll
    for (int own = 0; own < kOwnRows; ++own) {
      outputs.ForEachIn(own,
                        [&](int, float& output) { output *= decays_[own]; });
    }
  }

  // Divides a row's outputs by its total, and returns its base-2 log-sum-exp,
  // or NaN if its sums are not sound. The rounding of too large a shift can
  // take every weight to 0.
  template <bool kIsMerged = true, typename Outputs>
  __device__ float Normalize(int own, Outputs& outputs) const {
    const float total = cuda::ReduceLanes(totals_[own], 4, cuda::Plus());
    // Nothing but the result waits for this, so it hides behind the shuffles.
    float magnitudes[2] = {};
#pragma unroll
    for (int i = 0; i < outputs.kOwnColumns; i += 2) {
      const float a = fabsf(outputs.At(own, i));
      const float b = fabsf(outputs.At(own, i + 1));
      // Final sums need only be finite, which one FMA shows for two.
      magnitudes[i / 2 % 2] += kIsMerged ? a + b : a * b;
    }
    const unsigned sound_lanes =
        __ballot_sync(~0U, magnitudes[0] + magnitudes[1] < kLargestSoundSum);
    const bool is_sound = (sound_lanes >> (threadIdx.x & 28) & 15) == 15;
    const float factor = total == 0 ? 0 : __fdividef(1, total);
    outputs.ForEachIn(own, [&](int, float& output) { output *= factor; });
    const float shift = is_sound & (shifts_[own] < kLargestSoundScore)
                            ? Shift(shifts_[own])
                            : kNaN;
    return shift + __log2f(total);
  }

 private:
  // Weights may reach 2^8 before the shift follows, so rescaling is rare.
  static constexpr float kHeadroom = 8;

  float shifts_[kOwnRows];
  float decays_[kOwnRows];
  float totals_[kOwnRows] = {};  // Of this lane's columns.
};

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SOFTMAX_CUH_
