#include "infini/ops/operators/adjust_logits.h"

#include "ops/sampling/adjustment_checks.h"
#include "ops/sampling/adjustments.h"

namespace infini::ops {

namespace rules {

void Check(const AdjustLogitsArgs& args) {
  CheckAdjustments(args);
  RequireDtype("out", args.out, DataType::kFloat32);
  RequireShape("out", args.out, args.logits.shape());
}

}  // namespace rules

Adjustments::Adjustments(const AdjustLogitsArgs& args)
    : LogitRows(args.logits),
      bitmask(args.bitmask),
      bitmask_rows(args.bitmask_rows),
      mask_count(args.bitmask ? Extent(*args.bitmask, 0) : 0),
      bias(args.bias),
      has_dense_bias(args.bias && !args.bias_tokens),
      bias_tokens(args.bias_tokens),
      prompt_tokens(args.prompt_tokens),
      output_tokens(args.output_tokens),
      repetition(args.repetition_penalty, 1.0),
      frequency(args.frequency_penalty, 0.0),
      presence(args.presence_penalty, 0.0),
      out(args.out.data<float>()),
      out_strides{args.out.stride(0), args.out.stride(1)} {}

}  // namespace infini::ops
