#include "infini/ops/operators/scaled_dot_product_attention.h"

#include <cmath>

#include "ops/checks.h"

namespace infini::ops::rules {

namespace {

using Args = ScaledDotProductAttentionArgs;

// With `enable_gqa`, each head stands for as many as the query has.
Tensor::Shape BatchesOf(const char* name, const Tensor& tensor,
                        const Args& args) {
  RequireRank(name, tensor, args.enable_gqa ? 3 : 2, kMaxRank - 1);
  Tensor::Shape batches = LeadingShape(tensor, 2);
  if (!args.enable_gqa) return batches;
  const size_t heads = args.query.size(-3);
  Require(batches.back() == heads ||
              (batches.back() > 0 && heads % batches.back() == 0),
          "the heads of `", name, "` must divide the ", heads,
          " of `query`, got shape ", tensor.shape());
  batches.back() = heads;
  return batches;
}

Tensor OutputOf(const Args& args) {
  Tensor::Shape shape = BatchesOf("query", args.query, args);
  shape = BroadcastShapes(shape, BatchesOf("key", args.key, args));
  shape = BroadcastShapes(shape, BatchesOf("value", args.value, args));
  shape.push_back(args.query.size(-2));
  shape.push_back(args.value.size(-1));
  return Spec(shape, args.query);
}

}  // namespace

Outputs Infer(const Args& args) { return {OutputOf(args)}; }

void Check(const Args& args) {
  RequireDtype("query", args.query, FloatAndDoubleTypes{});
  RequireDtype("key", args.key, args.query.dtype());
  RequireDtype("value", args.value, args.query.dtype());
  RequireLike("out", args.out, OutputOf(args));
  Require(args.key.size(-1) == args.query.size(-1),
          "`key` must have the head size of `query`, ", args.query.size(-1),
          ", got shape ", args.key.shape());
  Require(args.value.size(-2) == args.key.size(-2),
          "`value` must have a row for each of the ", args.key.size(-2),
          " keys, got shape ", args.value.shape());
  Require(0 <= args.dropout_p && args.dropout_p <= 1,
          "`dropout_p` must be from 0 to 1, got ", args.dropout_p);
  Require(std::isfinite(args.scale.value_or(1)), "`scale` must be finite, got ",
          args.scale.value_or(1));
  if (!args.attn_mask) return;
  RequireDtype("attn_mask", *args.attn_mask,
               {DataType::kBool, DataType::kUInt8, DataType::kFloat32,
                args.query.dtype()});
  Tensor::Shape scores = args.out.shape();
  scores.back() = args.key.size(-2);
  RequireBroadcastsTo("attn_mask", *args.attn_mask, scores);
}

}  // namespace infini::ops::rules
