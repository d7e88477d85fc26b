#ifndef INFINI_OPS_OPS_SAMPLING_OPTIONAL_FILTERS_H_
#define INFINI_OPS_OPS_SAMPLING_OPTIONAL_FILTERS_H_

// The deprecated samplers as `top_k_top_p_sampling_from_logits`.

#include "core/adapter.h"
#include "infini/ops/operators/top_k_top_p_sampling_from_logits.h"

namespace infini::ops::rules {

// A `k` or a `p` of 0 keeps every token.
template <typename Args>
void AdaptOptionalFilters(const Args& args, const TensorOr<int64_t>& seed,
                          const TensorOr<int64_t>& offset,
                          Next<TopKTopPSamplingFromLogitsArgs> next) {
  int64_t zero = 0;
  const auto or_off = [&](const std::optional<Tensor>& given, DataType dtype) {
    return given.value_or(Tensor(&zero, Tensor::Shape(), dtype));
  };
  next({args.logits, or_off(args.k, DataType::kInt64),
        or_off(args.p, DataType::kFloat64), std::nullopt, "top_k_first", true,
        false, seed, offset, std::nullopt, args.out});
}

}  // namespace infini::ops::rules

#endif  // INFINI_OPS_OPS_SAMPLING_OPTIONAL_FILTERS_H_
