// How histograms divide logits.

#ifndef INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_BINS_CUH_
#define INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_BINS_CUH_

#include "native/cuda/ops/sampling/survey.h"

namespace infini::ops::cuda {

// Min-p alone needs no ranking.
__device__ inline bool NeedsBand(const Filter& filter, int64_t vocabulary) {
  return filter.k < vocabulary || filter.has_top_p();
}

// The survey's bins lie on one grid whatever a row's best logit is, so that
// slices can count their tokens before that is known.
class BinGrid {
 public:
  // `kBins` reach down to where masses end, or for top-k 32 logits down.
  __device__ BinGrid(const Filter& filter, int64_t vocabulary)
      : scale_(filter.k < vocabulary ? kBins / 32.0F
                                     : filter.sharpness * (kBins / 32.3F)) {}

  // Whether the bins about this logit are distinct, as they are unless it is
  // huge beside the temperature.
  __device__ bool Resolves(float logit) const {
    return fabsf(logit * scale_) < 0x1p18F && scale_ > 0x1p-100F;
  }

  // The first bin of a histogram under `peak`. Those of all histograms are in
  // step, so that bins can be moved four at a time.
  __device__ int TopBin(float peak) const { return BinOf(peak) | 3; }

  // A histogram is stored as a ring, with each bin in the same slot of all.
  static __device__ unsigned SlotOf(int bin) {
    return ~static_cast<unsigned>(bin) % kBins;
  }

  // From 0 at the top. The last place takes what is lower, and also what is too
  // low for the grid, whose difference is huge.
  __device__ unsigned PlaceOf(float logit, int top_bin) const {
    return Min<unsigned>(static_cast<unsigned>(top_bin) - BinOf(logit),
                         kBins - 1);
  }

  // The upper edge of a place, which may have a fraction.
  __device__ float EdgeOf(float place, int top_bin) const {
    return (BitCast<float>(top_bin) - kRounder + 0.5F - place) * (1 / scale_);
  }

 private:
  // Adding it rounds, and leaves the whole number in the low bits.
  static constexpr float kRounder = 0x1.8p23F;

  __device__ int BinOf(float logit) const {
    return BitCast<int>(fmaf(logit, scale_, kRounder));
  }

  float scale_;
};

// `kBins` from `top` down by `span`. The last takes only what is lower still.
class EvenBins {
 public:
  __device__ EvenBins(float top, float span)
      : top_(top),
        width_(Max(span * (1.0F / (kBins - 3)), 0x1p-100F)),
        scale_(1 / (width_ * (kBins - 1))) {}

  __device__ unsigned PlaceOf(float logit) const {
    const float depth = Saturate((top_ - logit) * scale_);
    return BitCast<unsigned>(fmaf(depth, kBins - 1, 0x1p23F)) % kBins;
  }

  // A place's edges, with room for rounding.
  __device__ float Below(int place) const {
    return top_ - (place + 0.51F) * width_;
  }
  __device__ float Above(int place) const {
    return top_ - (place - 0.51F) * width_;
  }

 private:
  float top_;
  float width_;
  float scale_;
};

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_BINS_CUH_
