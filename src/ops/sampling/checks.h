#ifndef INFINI_OPS_OPS_SAMPLING_CHECKS_H_
#define INFINI_OPS_OPS_SAMPLING_CHECKS_H_

// The rules that the samplers share. Numbers are checked, but not what tensors
// hold, which a GPU could not report.

#include <climits>

#include "ops/checks.h"
#include "ops/sampling/sampling.h"

namespace infini::ops::rules {

inline void CheckVocabulary(const char* name, const Tensor& matrix) {
  RequireDtype(name, matrix, FloatAndDoubleTypes{});
  RequireRank(name, matrix, 2);
  Require(matrix.size(1) >= 1 && matrix.size(1) <= INT_MAX / 2, "`", name,
          "` must have from 1 to 2^30 - 1 columns, got shape ", matrix.shape());
}

template <typename Number>
void CheckRowValues(const char* name, const TensorOr<Number>& values,
                    size_t rows) {
  if (!values.tensor) return;
  RequireDtype(name, *values.tensor,
               std::conditional_t<std::is_integral_v<Number>, IndexTypes,
                                  FloatAndDoubleTypes>{});
  if (values.tensor->numel() != 1) RequireShape(name, *values.tensor, {rows});
}

inline void CheckTemperature(const TensorOr<double>& temperature, size_t rows) {
  CheckRowValues("temperature", temperature, rows);
  const double number = temperature.number.value_or(1);
  Require(number >= 0, "`temperature` must be 0 or more, got ", number);
}

template <typename Args>
void CheckFilters(const Args& args) {
  const size_t rows = args.logits.size(0);
  CheckTemperature(args.temperature, rows);
  CheckRowValues("top_k", args.top_k, rows);
  const auto check_share = [&](const char* name,
                               const TensorOr<double>& share) {
    CheckRowValues(name, share, rows);
    const double number = share.number.value_or(0);
    Require(number >= 0 && number <= 1, "`", name,
            "` must be from 0 to 1, got ", number);
  };
  check_share("top_p", args.top_p);
  check_share("min_p", args.min_p);
}

template <typename Args>
void CheckDraws(const Args& args, size_t rows) {
  CheckRowValues("seed", args.seed, rows);
  CheckRowValues("offset", args.offset, rows);
  const int64_t offset = args.offset.number.value_or(0);
  Require(offset >= 0, "`offset` must not be negative, got ", offset);
}

inline void CheckLogprobCount(int64_t count, const Tensor& logits) {
  Require(count >= 0 && count <= Min<int64_t>(Extent(logits, 1), kMostLogprobs),
          "`num_logprobs` must be from 0 to ", kMostLogprobs,
          ", and at most the vocabulary of ", logits.size(1), ", got ", count);
}

inline void CheckLogprobOutputs(const Tensor& logits, int64_t count,
                                const Tensor& logprobs, const Tensor& tokens) {
  RequireDtype("logprobs", logprobs, DataType::kFloat32);
  RequireShape("logprobs", logprobs,
               {logits.size(0), static_cast<size_t>(1 + count)});
  RequireDtype("logprob_tokens", tokens, IndexTypes{});
  RequireShape("logprob_tokens", tokens, logprobs.shape());
}

}  // namespace infini::ops::rules

#endif  // INFINI_OPS_OPS_SAMPLING_CHECKS_H_
