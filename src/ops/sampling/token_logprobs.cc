#include "infini/ops/operators/token_logprobs.h"

#include "ops/sampling/checks.h"
#include "ops/sampling/logprobs.h"

namespace infini::ops {

namespace rules {

void CheckSizes(const TokenLogprobsArgs& args) {
  CheckVocabulary("logits", args.logits);
  CheckLogprobCount(args.num_logprobs, args.logits);
}

void Check(const TokenLogprobsArgs& args) {
  CheckSizes(args);
  RequireDtype("tokens", args.tokens, IndexTypes{});
  RequireShape("tokens", args.tokens, {args.logits.size(0)});
  CheckLogprobOutputs(args.logits, args.num_logprobs, args.logprobs,
                      args.logprob_tokens);
}

}  // namespace rules

Logprobs::Logprobs(const TokenLogprobsArgs& args)
    : LogitRows(args.logits),
      tokens(args.tokens),
      count(static_cast<int>(args.num_logprobs)),
      values(args.logprobs.data<float>()),
      value_strides{args.logprobs.stride(0), args.logprobs.stride(1)},
      names(args.logprob_tokens),
      name_strides{args.logprob_tokens.stride(0),
                   args.logprob_tokens.stride(1)} {}

}  // namespace infini::ops
