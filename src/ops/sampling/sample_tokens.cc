#include "infini/ops/operators/sample_tokens.h"

#include "ops/sampling/adjustment_checks.h"
#include "ops/sampling/sampling.h"

namespace infini::ops {

namespace rules {

void CheckSizes(const SampleTokensArgs& args) {
  CheckVocabulary("logits", args.logits);
  CheckLogprobCount(args.num_logprobs.value_or(0), args.logits);
}

void Check(const SampleTokensArgs& args) {
  CheckSizes(args);
  CheckAdjustments(args);
  CheckFilters(args);
  CheckDraws(args, args.logits.size(0));
  RequireDtype("out", args.out, IndexTypes{});
  RequireShape("out", args.out, {args.logits.size(0)});
  const bool is_asked = args.num_logprobs.has_value();
  Require(args.logprobs.has_value() == is_asked &&
              args.logprob_tokens.has_value() == is_asked,
          "`logprobs` and `logprob_tokens` must be given exactly when "
          "`num_logprobs` is");
  Require(is_asked || !args.processed_logprobs,
          "`processed_logprobs` needs `num_logprobs`");
  if (args.num_logprobs && args.logprobs && args.logprob_tokens) {
    CheckLogprobOutputs(args.logits, *args.num_logprobs, *args.logprobs,
                        *args.logprob_tokens);
  }
}

}  // namespace rules

Sampling::Sampling(const SampleTokensArgs& args, const Tensor& adjusted)
    : FilteredRows(adjusted, args.temperature, args.top_k, args.top_p,
                   args.min_p),
      draws(args.seed, args.offset),
      refuses_empty_rows(true),
      out(args.out),
      outputs(rows) {}

}  // namespace infini::ops
