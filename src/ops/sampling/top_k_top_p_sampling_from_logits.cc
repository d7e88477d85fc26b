#include "infini/ops/operators/top_k_top_p_sampling_from_logits.h"

#include <climits>
#include <random>

#include "ops/checks.h"
#include "ops/sampling/sampling.h"
#include "outputs/top_k_top_p_sampling_from_logits.h"

namespace infini::ops {
namespace {

using Args = TopKTopPSamplingFromLogitsArgs;

template <typename Types, typename T, typename Given>
RowValues<T, Types> ValuesOf(const TensorOr<Given>& given, T fallback) {
  return {AnyVector<T, Types>(given.tensor),
          static_cast<T>(given.number.value_or(fallback))};
}

int64_t FreshSeed() {
  std::random_device entropy;
  return std::uniform_int_distribution<int64_t>()(entropy);
}

}  // namespace

namespace rules {
namespace {

template <typename Types>
void CheckValues(const char* name, const Tensor& values, size_t count) {
  RequireDtype(name, values, Types{});
  if (values.numel() != 1) RequireShape(name, values, {count});
}

}  // namespace

void CheckSizes(const Args& args) { RequireRank("logits", args.logits, 2); }

void Check(const Args& args) {
  RequireDtype("logits", args.logits, FloatAndDoubleTypes{});
  if (args.indices) {
    RequireDtype("indices", *args.indices, IndexTypes{});
    RequireRank("indices", *args.indices, 1);
  }
  RequireDtype("out", args.out, IndexTypes{});
  CheckSizes(args);
  RequireShape("out", args.out, SpecOfOut(args).shape());
  Require(args.logits.size(1) >= 1 && args.logits.size(1) <= INT_MAX / 2,
          "`logits` must have from 1 to 2^30 - 1 columns, got shape ",
          args.logits.shape());
  Require(args.filter_apply_order == "top_k_first" ||
              args.filter_apply_order == "joint",
          R"(`filter_apply_order` must be "top_k_first" or "joint", got ")",
          args.filter_apply_order, "\"");

  const size_t rows = args.logits.size(0);
  CheckValues<IndexTypes>("top_k", args.top_k, rows);
  CheckValues<FloatAndDoubleTypes>("top_p", args.top_p, rows);
  if (const auto& values = args.temperature.tensor) {
    CheckValues<FloatAndDoubleTypes>("temperature", *values, rows);
  }
  if (args.seed.tensor) CheckValues<IndexTypes>("seed", *args.seed.tensor, 1);
  if (args.offset.tensor) {
    CheckValues<IndexTypes>("offset", *args.offset.tensor, 1);
  }
  const double temperature = args.temperature.number.value_or(1);
  Require(temperature >= 0, "`temperature` must be 0 or more, got ",
          temperature);
  const int64_t offset = args.offset.number.value_or(0);
  Require(offset >= 0, "`offset` must not be negative, got ", offset);
}

}  // namespace rules

Sampling::Sampling(const Args& args)
    : logits(args.logits.data()),
      rows(Extent(args.logits, 0)),
      vocabulary(Extent(args.logits, 1)),
      row_stride(args.logits.stride(0)),
      token_stride(args.logits.stride(1)),
      indices(args.indices),
      top_k{IndexVector(args.top_k), 0},
      top_p{AnyVector<Float64, StoredFloatTypes>(args.top_p), Float64(1)},
      temperature(ValuesOf<StoredFloatTypes>(args.temperature, 1.0F)),
      seed(ValuesOf<IndexTypes>(args.seed, args.seed ? 0 : FreshSeed())),
      offset(ValuesOf<IndexTypes>(args.offset, int64_t{0})),
      joint(args.filter_apply_order == "joint"),
      check_nan(args.check_nan),
      out(args.out.data()),
      outputs(Extent(args.out, 0)),
      out_stride(args.out.stride(0)),
      out_is_int64(args.out.dtype() == DataType::kInt64) {}

}  // namespace infini::ops
