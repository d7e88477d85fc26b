// The online softmax over a thread's rows of scores. Four neighbouring lanes
// share each row.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SOFTMAX_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SOFTMAX_CUH_

#include "native/cuda/device/reduce.cuh"
#include "native/nvidia/ops/attention/tile.cuh"
#include "native/nvidia/tile/fragments.cuh"

namespace infini::ops::nvidia {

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

// A bit for each of a thread's columns that lies before `column`.
template <typename Scores>
__device__ unsigned ColumnsBefore(int column) {
  static_assert(Scores::kOwnColumns <= 32);
  const int distance = Max(column - Scores::FirstColumn(), 0);
  const int count = distance / 8 * 2 + Min(distance % 8, 2);
  return __funnelshift_lc(~0U, 0, count);
}

// The same for those that the tree mask hides from a row.
template <typename Scores>
__device__ unsigned ColumnsOffTree(const Attention& attention, const Tile& tile,
                                   int row, int first_key) {
  const int query = tile.block.QueryOf(attention, Min(row, tile.rows - 1));
  const Sequence& sequence = tile.block.sequence;
  const uint8_t* const mask = attention.TreeMaskOf(sequence, query);
  const int first =
      first_key + Scores::FirstColumn() - attention.FirstTreeKey(sequence);
  unsigned hidden = 0;
  // With no branch, after which the compiler would take the warp to diverge.
#pragma unroll 4
  for (int i = 0; i < Scores::kOwnColumns; ++i) {
    const int column = first + Scores::ColumnStep(i);
    const int nearest = Clamp(column, 0, attention.tree_keys - 1);
    hidden |= static_cast<unsigned>((column == nearest) & (mask[nearest] == 0))
              << i;
  }
  return hidden;
}

// Hides keys from a warp's rows, which start at `first_row`.
template <bool kHasTree = true, typename Scores>
__device__ void MaskRows(const Attention& attention, const Tile& tile,
                         int first_row, int first_key, Scores& scores) {
#pragma unroll
  for (int own = 0; own < Scores::kOwnRows; ++own) {
    const int row = first_row + Scores::RowOf(own);
    const KeyRange visible = tile.block.VisibleKeys(attention, row);
    unsigned hidden = ColumnsBefore<Scores>(visible.begin - first_key) |
                      ~ColumnsBefore<Scores>(Max(visible.end, 0) - first_key);
    if (kHasTree && attention.tree_keys > 0)
      hidden |= ColumnsOffTree<Scores>(attention, tile, row, first_key);
    scores.ForEachIn(own, [&](int i, float& score) {
      if ((hidden & 1U << i) != 0) score = -kInfinity;
    });
  }
}

template <typename Scores>
__device__ void AdjustRows(const Attention& attention, const RowBlock& block,
                           int first_row, int first_key, Scores& scores) {
#pragma unroll
  for (int own = 0; own < Scores::kOwnRows; ++own) {
    AdjustScores(attention, block, first_row + Scores::RowOf(own), first_key,
                 own, scores);
  }
}

// Multiplies each of a thread's rows by its factor, unless all are 1.
template <typename Outputs>
__device__ void Decay(const float (&decays)[Outputs::kOwnRows],
                      Outputs& outputs) {
  bool has_decayed = false;
#pragma unroll
  for (const float decay : decays) has_decayed |= decay != 1;
  if (!__any_sync(~0U, has_decayed)) return;
#pragma unroll
  for (int own = 0; own < Outputs::kOwnRows; ++own)
    outputs.Scale(own, decays[own]);
}

// Whether a row's sums, in all four of its lanes, are sound.
template <bool kIsMerged, typename Outputs>
__device__ bool HasSoundSums(int own, Outputs& outputs) {
  float magnitudes[2] = {};
#pragma unroll
  for (int i = 0; i < Outputs::kOwnColumns; i += 2) {
    const float a = fabsf(outputs.At(own, i));
    const float b = fabsf(outputs.At(own, i + 1));
    // Final sums need only be finite, which one FMA shows for two.
    magnitudes[i / 2 % 2] += kIsMerged ? a + b : a * b;
  }
  const unsigned sound_lanes =
      __ballot_sync(~0U, magnitudes[0] + magnitudes[1] < kLargestSoundSum);
  return (sound_lanes >> (threadIdx.x & 28) & 15) == 15;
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

  // Turns scores into weights. The earlier sums must `Decay` before these are
  // added.
  template <typename Scores>
  __device__ void Weigh(float scale, Scores& scores) {
    FollowPeaks(scale, scores);
    Exponentiate(scale, scores);
  }

  // Its two halves.
  template <typename Scores>
  __device__ void FollowPeaks(float scale, Scores& scores) {
#pragma unroll
    for (int own = 0; own < kOwnRows; ++own) {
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
  }

  template <typename Scores>
  __device__ void Exponentiate(float scale, Scores& scores) {
#pragma unroll
    for (int own = 0; own < kOwnRows; ++own) {
      const float shift = Shift(shifts_[own]);
      totals_[own] *= decays_[own];
      scores.ForEachIn(own, [&](int, float& score) {
        score = ptx::Exp2(fmaf(score, scale, -shift));
        totals_[own] += score;
      });
    }
  }

  __device__ const auto& decays() const { return decays_; }

  // What the row's weights are relative to: -inf with no key, and NaN if it is
  // so large that its rounding can take every weight to 0.
  __device__ float ShiftOf(int own) const {
    return shifts_[own] < kLargestSoundScore ? shifts_[own] : kNaN;
  }

  __device__ float WeightOf(int own) const {
    return cuda::ReduceLanes(totals_[own], 4, cuda::Plus());
  }

  __device__ RowTotal TotalOf(int own) const {
    return RowTotal::Of(ShiftOf(own), WeightOf(own));
  }

  template <typename Outputs>
  __device__ RowTotal TotalOf(int own, Outputs& outputs) const {
    const RowTotal total = TotalOf(own);
    return {HasSoundSums<false>(own, outputs) ? total.log2 : kNaN,
            total.factor};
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
