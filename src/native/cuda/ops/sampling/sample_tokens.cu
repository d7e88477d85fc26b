// One survey adjusts the logits, and serves both the draw and the
// log-probabilities.

#include "native/cuda/ops/sampling/adjuster.cuh"
#include "native/cuda/ops/sampling/draw.h"
#include "native/cuda/ops/sampling/logprobs.h"
#include "native/cuda/ops/sampling/parameters.cuh"
#include "native/cuda/ops/sampling/survey.cuh"
#include "native/shared/ops/sampling/in_steps.h"

namespace infini::ops::cuda {

namespace {

void AdjustAndSurvey(const Context& context, const SurveyCall& call,
                     const AdjustLogitsArgs* adjusting) {
  if (adjusting == nullptr) return RunSurvey(context, call);
  Scratch scratch(context);
  LaunchSurvey(context, call, Adjuster(context, scratch, *adjusting));
}

}  // namespace

void SampleTokens(const Context& context, const SampleTokensArgs& args) {
  RequireSeedInCapture(context, args.seed);
  shared::SampleInSteps(context, args, [&](const shared::DrawSteps& steps) {
    Scratch scratch(steps.context);
    Sampling sampling(args, steps.adjusted);
    BringSamplingToDevice(steps.context, scratch, args, sampling);
    BringToDevice(steps.context, scratch, args.min_p, sampling.min_p);
    SurveyCall call{sampling, sampling.rows};
    call.draws = sampling.draws;
    call.for_filters = NewSurvey(scratch, sampling.rows, sampling.vocabulary);
    if (steps.reporting != nullptr)
      call.for_logprobs =
          NewSurveyForLogprobs(scratch, sampling.rows, sampling.vocabulary);
    AdjustAndSurvey(scratch.Remainder(), call, steps.adjusting);
    DrawTokens(steps.context, sampling, call.for_filters);
    if (steps.reporting != nullptr)
      FindLogprobs(steps.context, Logprobs(*steps.reporting), call.for_logprobs,
                   /*follows_draw=*/true);
  });
}

}  // namespace infini::ops::cuda
