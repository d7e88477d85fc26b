// One output's part of the survey.

#ifndef INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_SUMMARY_CUH_
#define INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_SUMMARY_CUH_

#include "native/cuda/ops/sampling/block.cuh"
#include "native/cuda/ops/sampling/plan.cuh"

namespace infini::ops::cuda {

struct RowSummary {
  __device__ RowSummary(const Survey& survey, int64_t output)
      : slices(survey.slices),
        stretch_count(slices * kSliceStretches),
        stretches(survey.stretches + output * stretch_count),
        peaks(survey.peaks + output * slices * (kSlice / kGroup)),
        counts(survey.counts + output * slices * kBins),
        top_bins(survey.TopBinsOf(output)),
        masses(survey.masses + output * stretch_count),
        band(survey.bands + output * survey.band_capacity),
        band_capacity(survey.band_capacity),
        progress(survey.progress + output) {}

  // NaN if the row is refused. One warp finds it.
  __device__ float FindBest() const {
    float best = -kInfinity;
    unsigned is_refused = 0;
    constexpr int kAtOnce = 8;
#pragma unroll 1
    for (int first = Lane(); first < stretch_count;
         first += kAtOnce * kWarpSize) {
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i) {
        const StretchSummary stretch =
            stretches[Min(first + i * kWarpSize, stretch_count - 1)];
        best = fmaxf(best, stretch.peak);
        is_refused |= stretch.is_refused;
      }
    }
    best = WarpLargest()(best) + 0.0F;
    return LargestOfWarp(is_refused) != 0 ? NAN : best;
  }

  // Of a stretch, beside the row's best, for `Method::kSums`.
  __device__ uint64_t MassOf(int stretch, const Filter& filter,
                             float best) const {
    if (stretch >= stretch_count) return 0;
    const StretchSummary summary = stretches[stretch];
    return Scaled(summary.mass, filter.MassOf(summary.peak, best));
  }

  __device__ uint64_t TotalMass(const Filter& filter, float best) const {
    uint64_t mass = 0;
    for (int i = threadIdx.x; i < stretch_count; i += kRowThreads)
      mass += MassOf(i, filter, best);
    return ReduceBlock(mass, WarpSum());
  }

  int slices;
  int stretch_count;
  const StretchSummary* stretches;
  const float* peaks;
  const uint16_t* counts;
  const int* top_bins;
  StretchMasses* masses;
  Rank* band;
  int band_capacity;
  Progress* progress;
};

// All that a block knows of its row. It lies in shared memory, to spare
// registers.
struct Row {
  // `wait()` returns once the survey can be read.
  template <typename Wait>
  static __device__ const Row& Open(const Survey& survey, int output,
                                    Wait wait) {
    __shared__ alignas(Row) char memory[sizeof(Row)];
    Row& row = *reinterpret_cast<Row*>(memory);
    if (threadIdx.x == 0) row.summary = {survey, output};
    __syncthreads();
    wait();
    if (threadIdx.x == kWarpSize) row.plan = survey.plans[output];
    if (Warp() == 0) {
      const float best = row.summary.FindBest();
      if (Lane() == 0) row.best = best;
    }
    __syncthreads();
    return row;
  }

  RowPlan plan;
  RowSummary summary;
  float best;
};

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_SUMMARY_CUH_
