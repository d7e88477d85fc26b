#include "infini/ops/operators/scaled_dot_product_attention.h"

#include "ops/attention/common_rules.h"
#include "outputs/scaled_dot_product_attention.h"

namespace infini::ops::rules {

namespace {

using Args = ScaledDotProductAttentionArgs;

void CheckBatches(const char* name, const Tensor& tensor, const Args& args) {
  RequireRank(name, tensor, args.enable_gqa ? 3 : 2, kMaxRank - 1);
  if (!args.enable_gqa) return;
  const size_t heads = args.query.size(-3);
  const size_t own = tensor.size(-3);
  Require(own == heads || (own > 0 && heads % own == 0), "the heads of `", name,
          "` must divide the ", heads, " of `query`, got shape ",
          tensor.shape());
}

}  // namespace

void CheckSizes(const Args& args) {
  CheckBatches("query", args.query, args);
  CheckBatches("key", args.key, args);
  CheckBatches("value", args.value, args);
}

void Check(const Args& args) {
  RequireDtype("query", args.query, FloatAndDoubleTypes{});
  RequireDtype("key", args.key, args.query.dtype());
  RequireDtype("value", args.value, args.query.dtype());
  CheckSizes(args);
  RequireLike("out", args.out, SpecOfOut(args));
  Require(args.key.size(-1) == args.query.size(-1),
          "`key` must have the head size of `query`, ", args.query.size(-1),
          ", got shape ", args.key.shape());
  Require(args.value.size(-2) == args.key.size(-2),
          "`value` must have a row for each of the ", args.key.size(-2),
          " keys, got shape ", args.value.shape());
  Require(0 <= args.dropout_p && args.dropout_p <= 1,
          "`dropout_p` must be from 0 to 1, got ", args.dropout_p);
  RequireFinite("scale", args.scale.value_or(1));
  if (args.query.dtype() != DataType::kFloat64)
    CheckFiniteInFloat("scale", args.scale.value_or(1));
  if (!args.attn_mask) return;
  RequireDtype("attn_mask", *args.attn_mask,
               {DataType::kBool, DataType::kUInt8, DataType::kFloat32,
                args.query.dtype()});
  Tensor::Shape scores = args.out.shape();
  scores.back() = args.key.size(-2);
  RequireBroadcastsTo("attn_mask", *args.attn_mask, scores);
}

}  // namespace infini::ops::rules
