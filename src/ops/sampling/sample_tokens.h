#ifndef INFINI_OPS_OPS_SAMPLING_SAMPLE_TOKENS_H_
#define INFINI_OPS_OPS_SAMPLING_SAMPLE_TOKENS_H_

#include "infini/ops/operators/adjust_logits.h"
#include "infini/ops/operators/sample_tokens.h"

namespace infini::ops {

inline AdjustLogitsArgs AdjustmentsOf(const SampleTokensArgs& args,
                                      const Tensor& adjusted) {
  return {args.logits,
          args.bitmask,
          args.bitmask_rows,
          args.bias,
          args.bias_tokens,
          args.prompt_tokens,
          args.output_tokens,
          args.repetition_penalty,
          args.frequency_penalty,
          args.presence_penalty,
          adjusted};
}

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_SAMPLING_SAMPLE_TOKENS_H_
