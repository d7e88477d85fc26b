#include "native/cuda/ops/sampling/logprobs.h"

namespace infini::ops::cuda {

void TokenLogprobs(const Context& context, const TokenLogprobsArgs& args) {
  Scratch scratch(context);
  const Logprobs logprobs(args);
  SurveyCall call{{args.logits, {}, {}, {}, {}}, logprobs.rows};
  call.for_logprobs =
      NewSurveyForLogprobs(scratch, logprobs.rows, logprobs.vocabulary);
  RunSurvey(context, call);
  FindLogprobs(context, logprobs, call.for_logprobs, /*follows_draw=*/false);
}

}  // namespace infini::ops::cuda
