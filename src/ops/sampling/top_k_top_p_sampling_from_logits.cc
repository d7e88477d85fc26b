#include "infini/ops/operators/top_k_top_p_sampling_from_logits.h"

#include "ops/sampling/checks.h"
#include "ops/sampling/sampling.h"
#include "outputs/top_k_top_p_sampling_from_logits.h"

namespace infini::ops {
namespace {

using Args = TopKTopPSamplingFromLogitsArgs;

}  // namespace

namespace rules {

void CheckSizes(const Args& args) { RequireRank("logits", args.logits, 2); }

void Check(const Args& args) {
  CheckVocabulary("logits", args.logits);
  if (args.indices) {
    RequireDtype("indices", *args.indices, IndexTypes{});
    RequireRank("indices", *args.indices, 1);
  }
  RequireDtype("out", args.out, IndexTypes{});
  RequireShape("out", args.out, SpecOfOut(args).shape());
  Require(args.filter_apply_order == "top_k_first" ||
              args.filter_apply_order == "joint",
          R"(`filter_apply_order` must be "top_k_first" or "joint", got ")",
          args.filter_apply_order, "\"");

  const size_t rows = args.logits.size(0);
  CheckRowValues<int64_t>("top_k", args.top_k, rows);
  CheckRowValues<double>("top_p", args.top_p, rows);
  CheckTemperature(args.temperature, rows);
  CheckDraws(args, 1);
}

}  // namespace rules

Sampling::Sampling(const Args& args)
    : FilteredRows(args.logits, args.temperature, args.top_k, args.top_p, {}),
      indices(args.indices),
      draws(args.seed, args.offset),
      joint(args.filter_apply_order == "joint"),
      check_nan(args.check_nan),
      out(args.out),
      outputs(Extent(args.out, 0)) {}

}  // namespace infini::ops
