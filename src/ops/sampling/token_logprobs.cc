#include "infini/ops/operators/token_logprobs.h"

#include "ops/sampling/checks.h"
#include "ops/sampling/logprobs.h"

namespace infini::ops {

namespace rules {

void CheckLogprobCount(int64_t count, const Tensor& logits) {
  Require(count >= 0 && count <= Min<int64_t>(Extent(logits, 1), kMostLogprobs),
          "`num_logprobs` must be from 0 to ", kMostLogprobs,
          ", and at most the vocabulary of ", logits.size(1), ", got ", count);
}

void CheckSizes(const TokenLogprobsArgs& args) {
  CheckVocabulary("logits", args.logits);
  CheckLogprobCount(args.num_logprobs, args.logits);
}

void Check(const TokenLogprobsArgs& args) {
  CheckSizes(args);
  const size_t rows = args.logits.size(0);
  RequireDtype("tokens", args.tokens, IndexTypes{});
  RequireShape("tokens", args.tokens, {rows});
  RequireDtype("logprobs", args.logprobs, DataType::kFloat32);
  RequireShape("logprobs", args.logprobs,
               {rows, static_cast<size_t>(1 + args.num_logprobs)});
  RequireDtype("logprob_tokens", args.logprob_tokens, IndexTypes{});
  RequireShape("logprob_tokens", args.logprob_tokens, args.logprobs.shape());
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
