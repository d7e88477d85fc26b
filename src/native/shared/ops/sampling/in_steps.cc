#include "native/shared/ops/sampling/in_steps.h"

#include "native/shared/temporaries.h"
#include "steps.h"

namespace infini::ops::shared {

void SampleInSteps(const Context& context, const SampleTokensArgs& args,
                   const std::function<void(const DrawSteps&)>& draw) {
  const bool penalizes = (args.prompt_tokens || args.output_tokens) &&
                         (args.repetition_penalty || args.frequency_penalty ||
                          args.presence_penalty);
  const bool adjusts = args.bitmask || args.bias || penalizes;
  Temporaries temporaries(context);
  const Tensor own =
      adjusts || args.processed_logprobs
          ? temporaries.Take(args.logits.shape(), DataType::kFloat32)
          : args.logits;
  const Context steps = temporaries.context();
  const AdjustLogitsArgs adjusting{args.logits,
                                   args.bitmask,
                                   args.bitmask_rows,
                                   args.bias,
                                   args.bias_tokens,
                                   args.prompt_tokens,
                                   args.output_tokens,
                                   args.repetition_penalty,
                                   args.frequency_penalty,
                                   args.presence_penalty,
                                   own};
  const Tensor& adjusted = adjusts ? own : args.logits;
  std::optional<TokenLogprobsArgs> reporting;
  if (args.num_logprobs && args.logprobs && args.logprob_tokens) {
    reporting.emplace(TokenLogprobsArgs{
        args.processed_logprobs ? own : args.logits, args.out,
        *args.num_logprobs, *args.logprobs, *args.logprob_tokens});
  }
  const bool reports_raw = reporting && !args.processed_logprobs;
  draw({steps, adjusts ? &adjusting : nullptr, adjusted,
        reports_raw ? &*reporting : nullptr});
  if (!reporting || reports_raw) return;
  Run(steps, FilterLogitsArgs{adjusted, args.temperature, args.top_k,
                              args.top_p, args.min_p, false, own});
  Run(steps, *reporting);
}

}  // namespace infini::ops::shared
