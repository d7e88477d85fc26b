// The one pass over all the logits. A block for each slice holds it in
// registers, and sums it up as its row's method needs. Bound by memory, and
// when it adjusts the logits, by its instructions too.

#ifndef INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_SURVEY_CUH_
#define INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_SURVEY_CUH_

#include "native/cuda/ops/sampling/bins.cuh"
#include "native/cuda/ops/sampling/plan.cuh"
#include "native/cuda/ops/sampling/slices.cuh"

namespace infini::ops::cuda {

using Logits = Quad[kSteps];

// A row's settings, which different warps fetch so that their waits overlap.
struct Settings {
  __device__ void Fetch(const SurveyCall& call, const Slice& slice,
                        int64_t row) {
    if (Lane() != 0) return;
    if (Warp() == 7) temperature = call.rows.temperature[row];
    if (Warp() == 6) top_k = call.rows.top_k[row];
    if (Warp() == 5) top_p = call.rows.top_p[row];
    if (Warp() == 4) min_p = call.rows.min_p[row];
    if (slice.index > 0) return;
    if (Warp() == 3) seed = call.draws.seed[slice.row];
    if (Warp() == 2) offset = call.draws.offset[slice.row];
  }

  float temperature;
  float min_p;
  int64_t top_k;
  Float64 top_p;
  int64_t seed;
  int64_t offset;
};

__device__ inline bool HasNan(const Logits& logits) {
  bool has_nan = false;
  ForEachOf(logits, [&](float logit, int, int) { has_nan |= logit != logit; });
  return LargestOfWarp<unsigned>(has_nan) != 0;
}

__device__ inline uint64_t MassOf(const Logits& logits, float peak,
                                  float sharpness) {
  uint64_t mass = 0;
  ForEachOf(logits, [&](float logit, int, int) {
    mass += static_cast<uint32_t>(OddsOf(logit, peak, sharpness));
  });
  return WarpSum()(mass);
}

// Each exchange between a group's lanes halves the steps that a lane looks
// after.
__device__ inline void StorePeaks(const Logits& logits, float* peaks) {
  constexpr int kGroupLanes = kGroup / kQuad;
  float own[kSteps];
#pragma unroll
  for (int step = 0; step < kSteps; ++step) own[step] = LargestOf(logits[step]);
#pragma unroll
  for (int half = kSteps / 2; half > 0; half /= 2) {
    const bool is_upper = (Lane() & half) != 0;
#pragma unroll
    for (int i = 0; i < half; ++i) {
      const float given = is_upper ? own[i] : own[i + half];
      own[i] =
          fmaxf(is_upper ? own[i + half] : own[i], ShuffleXor(given, half));
    }
  }
#pragma unroll
  for (int mask = kSteps; mask < kGroupLanes; mask *= 2)
    own[0] = fmaxf(own[0], ShuffleXor(own[0], mask));
  if (Lane() % kGroupLanes < kSteps)
    peaks[Lane() % kSteps * (kWarpStep / kGroup) + Lane() / kGroupLanes] =
        own[0];
}

// `counts` starts as zeros.
__device__ inline void StoreHistogram(const Logits& logits, const BinGrid& grid,
                                      int top_bin, unsigned* counts,
                                      uint16_t* out) {
  ForEachOf(logits, [&](float logit, int, int) {
    atomicAdd(&counts[grid.PlaceOf(logit, top_bin)], 1);
  });
  __syncthreads();
  constexpr int kEach = kBins / kSliceThreads;
  const auto wide = LoadPack<kEach>(counts + kEach * threadIdx.x);
  Pack<uint16_t, kEach> narrow;
#pragma unroll
  for (int i = 0; i < kEach; ++i) narrow.Set(i, wide[i]);
  StorePack(narrow, out + BinGrid::SlotOf(top_bin - kEach * threadIdx.x));
}

__device__ inline float PeakOf(const Logits& logits) {
  float peak = -kInfinity;
#pragma unroll
  for (int step = 0; step < kSteps; ++step)
    peak = fmaxf(peak, LargestOf(logits[step]));
  return WarpLargest()(peak);
}

// This warp's, among those of all the outputs.
__device__ inline size_t StretchInCall() {
  return size_t{blockIdx.x} * kSliceStretches + Warp();
}

__device__ inline float* PeaksIn(const Survey& survey) {
  return survey.peaks + StretchInCall() * (kStretch / kGroup);
}

__device__ inline void SurveyForLogprobs(const Logits& logits,
                                         const Slice& slice,
                                         const LogitRows& rows,
                                         const Survey& survey) {
  if (slice.index == 0 && threadIdx.x == 0)
    survey.plans[slice.row].logits = {rows, slice.row};
  const float peak = PeakOf(logits);
  StorePeaks(logits, PeaksIn(survey));
  const uint64_t mass = MassOf(logits, peak, kLog2E);
  if (Lane() == 0) survey.stretches[StretchInCall()] = {peak, 0, mass};
}

__device__ inline void SurveyForFilters(const Logits& logits, bool has_nan,
                                        const Slice& slice,
                                        const SurveyCall& call, int64_t row,
                                        const Settings& settings) {
  const FilteredRows& rows = call.rows;
  const Survey& survey = call.for_filters;
  __shared__ alignas(16) float stretch_peaks[kSliceStretches];
  StretchSummary summary{PeakOf(logits), has_nan, 0};
  const Filter filter = rows.FilterFrom(settings.temperature, settings.top_k,
                                        settings.top_p, settings.min_p);
  const Method method = MethodFor(filter, rows.vocabulary);
  if (method == Method::kPeaks) StorePeaks(logits, PeaksIn(survey));
  if (method == Method::kSums)
    summary.mass = MassOf(logits, summary.peak, filter.sharpness);
  if (Lane() == 0) survey.stretches[StretchInCall()] = summary;
  if (slice.index == 0 && threadIdx.x == 0) {
    const uint64_t bits = call.draws.BitsFrom(settings.seed, settings.offset, 0,
                                              slice.row, Purpose::kToken);
    survey.plans[slice.row] = {{rows, row}, filter, bits, method};
    if (method == Method::kBins) survey.progress[slice.row] = {};
  }
  if (method != Method::kBins || !NeedsBand(filter, rows.vocabulary)) return;

  __shared__ alignas(16) unsigned counts[kBins];
#pragma unroll
  for (int i = 0; i < kBins; i += kSliceThreads) counts[i + threadIdx.x] = 0;
  if (Lane() == 0) stretch_peaks[Warp()] = summary.peak;
  __syncthreads();
  float peak = -kInfinity;
#pragma unroll
  for (const float each : stretch_peaks) peak = fmaxf(peak, each);
  const BinGrid grid(filter, rows.vocabulary);
  if (threadIdx.x == 0)
    survey.TopBinsOf(slice.row)[slice.index] = grid.TopBin(peak);
  StoreHistogram(logits, grid, grid.TopBin(peak), counts,
                 survey.counts + size_t{blockIdx.x} * kBins);
}

struct NoAdjuster {};

template <typename Adjusting>
__global__ void __launch_bounds__(kSliceThreads, kResidentSlices)
    SurveyKernel(const INFINI_OPS_GRID_CONSTANT SurveyCall call,
                 const SliceGrid grid,
                 const INFINI_OPS_GRID_CONSTANT Adjusting adjuster) {
  constexpr bool kAdjusts = !std::is_same_v<Adjusting, NoAdjuster>;
  __shared__ Settings settings;
  const Slice slice = grid.Own();
  if constexpr (kAdjusts) Adjusting::ClearNotes();
  AwaitEarlierKernels();
  const int64_t row = call.indices ? call.indices[slice.row] : slice.row;
  if (!InRange(row, call.rows.rows)) {
    if (Lane() == 0)
      call.for_filters.stretches[StretchInCall()] = {-kInfinity,
                                                     /*is_refused=*/1};
    return;
  }
  const LogitRows* given = &call.rows;
  if constexpr (kAdjusts) given = &adjuster.rows();
  Logits logits;
  FloatRun(*given, row).FetchStretch(logits, slice.stretch());
  if constexpr (kAdjusts) adjuster.TakeNotes(slice);
  settings.Fetch(call, slice, row);
  const bool has_nan = !kAdjusts && call.checks_nan && HasNan(logits);
  __syncthreads();
  if (!kAdjusts || call.for_logprobs.slices > 0) Clean(logits);
  if (call.for_logprobs.slices > 0)
    SurveyForLogprobs(logits, slice, *given, call.for_logprobs);
  if constexpr (kAdjusts) adjuster.Apply(slice, logits);
  if (call.for_filters.slices > 0)
    SurveyForFilters(logits, has_nan, slice, call, row, settings);
}

// An `Adjuster` runs on the way, and the call's rows must be its output.
template <typename Adjusting>
void LaunchSurvey(const Context& context, const SurveyCall& call,
                  const Adjusting& adjuster) {
  const SliceGrid grid(call.rows.vocabulary);
  Launch<SurveyKernel<Adjusting>>(context, grid.For(call.outputs), call, grid,
                                  adjuster);
}

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_SURVEY_CUH_
