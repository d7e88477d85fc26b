#include "infini/ops/operators/merge_attn_states.h"

#include "ops/attention/state_merge.h"
#include "ops/checks.h"

namespace infini::ops {
namespace rules {

void Check(const MergeAttnStatesArgs& args) {
  const Tensor& first = args.prefix_output;
  RequireDtype("prefix_output", first, FloatTypes{});
  RequireRank("prefix_output", first, 3, 4);
  Require(first.size(-1) > 0,
          "`prefix_output` must have a head size of at least 1, got shape ",
          first.shape());
  RequireLike("suffix_output", args.suffix_output, first);
  RequireLike("output", args.output, first);
  RequireUnitLastStride("prefix_output", first);
  RequireUnitLastStride("suffix_output", args.suffix_output);
  RequireUnitLastStride("output", args.output);

  const Tensor by_head = SwapDims(first, -2, -3);
  const Tensor lse = Spec(LeadingShape(by_head), DataType::kFloat32, first);
  RequireLike("prefix_lse", args.prefix_lse, lse);
  RequireLike("suffix_lse", args.suffix_lse, lse);
  if (args.output_lse) RequireLike("output_lse", *args.output_lse, lse);
}

}  // namespace rules

StateMerge::StateMerge(const MergeAttnStatesArgs& args)
    : prefix{Heads(args.prefix_output), Heads::OfLogSumExps(args.prefix_lse)},
      suffix{Heads(args.suffix_output), Heads::OfLogSumExps(args.suffix_lse)},
      merged{Heads(args.output),
             args.output_lse ? Heads::OfLogSumExps(*args.output_lse) : Heads()},
      tokens(Extent(args.output, -3)),
      heads(Extent(args.output, -2)),
      size(Extent(args.output, -1)),
      rows(Numel(args.prefix_lse)) {}

}  // namespace infini::ops
