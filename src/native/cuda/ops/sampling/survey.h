// The samplers take two kernels. The survey streams the logits across the whole
// device, and leaves a summary of each row. The second kernel works from that,
// and reads only what it must of the logits. Settings may differ by row and lie
// on the device, so the survey picks each row's `Method`.

#ifndef INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_SURVEY_H_
#define INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_SURVEY_H_

#include "native/cuda/scratch.h"
#include "ops/sampling/sampling.h"

namespace infini::ops::cuda {

enum class Method : uint8_t {
  kSums,   // No filter: the mass of each stretch is enough.
  kPeaks,  // A small top-k: the best logit of each group bounds its tokens.
  kBins,   // The rest: a histogram shows about where the filters end.
};

inline constexpr int kGroup = 32;
inline constexpr int kBinBits = 10;
inline constexpr int kBins = 1 << kBinBits;
// Slices whose histograms are read at once.
inline constexpr int kCountedTogether = 16;
// The tokens that a block can list in shared memory.
inline constexpr int kListCapacity = 4096;

// A shorter row fits a list, and a longer has more stretches than a block has
// tallies.
INFINI_OPS_HOST_DEVICE bool MayHaveBins(int64_t vocabulary) {
  return vocabulary > kListCapacity && vocabulary <= kBins * kStretch;
}

INFINI_OPS_HOST_DEVICE Method MethodFor(const Filter& filter,
                                        int64_t vocabulary) {
  if (filter.KeepsAll(vocabulary)) return Method::kSums;
  // Beyond this, the peaks would let through more than a block can list.
  const int64_t most = Min<int64_t>(kListCapacity, vocabulary / kGroup) / 2;
  return filter.k > most && MayHaveBins(vocabulary) ? Method::kBins
                                                    : Method::kPeaks;
}

struct alignas(16) StretchSummary {
  float peak;
  int is_refused;  // Its row does not exist, or it fails the check for NaN.
  uint64_t mass;   // Beside the peak, for `kSums`.
};

// Of a stretch's tokens, for `kBins`.
struct alignas(16) StretchMasses {
  uint64_t above_band;
  uint64_t all;
};

// What the blocks that share a row count together.
struct Progress {
  unsigned listed;
  unsigned finished;
};

struct RowPlan;

// Each array has an equal part for each of the call's outputs.
struct Survey {
  INFINI_OPS_HOST_DEVICE int* TopBinsOf(int64_t output) const {
    return top_bins + output * RoundUp(slices, kCountedTogether);
  }

  int slices;
  int band_capacity;
  RowPlan* plans;
  StretchSummary* stretches;
  float* peaks;      // Of each group.
  uint16_t* counts;  // `kBins` for each slice.
  int* top_bins;     // Of each slice, padded to `kCountedTogether`.
  StretchMasses* masses;
  Rank* bands;
  Progress* progress;
};

Survey NewSurvey(Scratch& scratch, int64_t outputs, int64_t vocabulary);
// It has only the plans' logits, the stretches and the peaks.
Survey NewSurveyForLogprobs(Scratch& scratch, int64_t outputs,
                            int64_t vocabulary);

// The parameters must be on the device. Either survey may be left empty.
struct SurveyCall {
  FilteredRows rows;
  int64_t outputs;
  IndexVector indices = {};  // Of each output's row.
  bool checks_nan = false;
  Draws draws = {};
  Survey for_filters = {};
  Survey for_logprobs = {};  // Of the logits before any adjustment.
};

void RunSurvey(const Context& context, const SurveyCall& call);

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_SURVEY_H_
