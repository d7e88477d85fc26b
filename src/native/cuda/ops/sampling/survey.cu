#include "native/cuda/ops/sampling/survey.cuh"

namespace infini::ops::cuda {

namespace {

// Takes a survey's arrays as one allocation. `lay_out(take)` calls
// `take(array, count for each output)` on each.
template <typename LayOut>
void Allocate(Scratch& scratch, int64_t outputs, LayOut lay_out) {
  const auto lay_out_from = [&](uintptr_t address) {
    lay_out([&](auto*& array, int64_t count) {
      array = reinterpret_cast<std::decay_t<decltype(array)>>(address);
      address += RoundUp(outputs * count * sizeof(*array), 256);
    });
    return address;
  };
  lay_out_from(
      reinterpret_cast<uintptr_t>(scratch.Take<char>(lay_out_from(0))));
}

template <typename Take>
void TakeSummaries(Survey& survey, Take take) {
  take(survey.plans, 1);
  take(survey.stretches, int64_t{survey.slices} * kSliceStretches);
  take(survey.peaks, int64_t{survey.slices} * (kSlice / kGroup));
}

}  // namespace

Survey NewSurvey(Scratch& scratch, int64_t outputs, int64_t vocabulary) {
  Survey survey{SlicesOf(vocabulary)};
  Allocate(scratch, outputs, [&](auto take) {
    TakeSummaries(survey, take);
    if (!MayHaveBins(vocabulary)) return;
    survey.band_capacity = Max(static_cast<int>(vocabulary / 8), kListCapacity);
    take(survey.counts, int64_t{survey.slices} * kBins);
    take(survey.top_bins, RoundUp(survey.slices, kCountedTogether));
    take(survey.masses, int64_t{survey.slices} * kSliceStretches);
    take(survey.bands, survey.band_capacity);
    take(survey.progress, 1);
  });
  return survey;
}

Survey NewSurveyForLogprobs(Scratch& scratch, int64_t outputs,
                            int64_t vocabulary) {
  Survey survey{SlicesOf(vocabulary)};
  Allocate(scratch, outputs, [&](auto take) { TakeSummaries(survey, take); });
  return survey;
}

void RunSurvey(const Context& context, const SurveyCall& call) {
  LaunchSurvey(context, call, NoAdjuster());
}

}  // namespace infini::ops::cuda
