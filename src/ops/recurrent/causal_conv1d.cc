#include "infini/ops/operators/causal_conv1d.h"

#include "ops/recurrent/request_rules.h"
#include "ops/recurrent/strips.h"
#include "outputs/causal_conv1d.h"

namespace infini::ops::rules {

void CheckSizes(const CausalConv1dArgs& args) {
  RequireRank("qkv", args.qkv, 3);
  RequireRank("weight", args.weight, 3);
  RequireRank("conv_state", args.conv_state, 3);
  const size_t channels = args.qkv.size(2);
  const size_t taps = args.weight.size(2);
  Require(taps >= 1 && taps <= kMaxCausalTaps, "`weight` must have from 1 to ",
          kMaxCausalTaps, " taps, got shape ", args.weight.shape());
  RequireShape("weight", args.weight, {channels, 1, taps});
  RequireShape("conv_state", args.conv_state,
               {args.conv_state.size(0), channels, taps - 1});
  CheckOffsetsSize(args.cu_seqlens, "qkv", args.qkv);
}

void Check(const CausalConv1dArgs& args) {
  RequireDtype("qkv", args.qkv, FloatTypes{});
  RequireDtype("weight", args.weight, args.qkv.dtype());
  RequireDtype("conv_state", args.conv_state, args.qkv.dtype());
  CheckSizes(args);
  if (args.bias)
    RequireLike("bias", *args.bias, Spec({args.qkv.size(2)}, args.qkv));
  RequireLike("out", args.out, args.qkv);
  CheckRequests(args, {args, args.qkv, args.conv_state}, "conv_state");
  CheckFinalStates(args, "final_conv_state", args.final_conv_state,
                   SpecOfFinalConvState(args));
}

}  // namespace infini::ops::rules
