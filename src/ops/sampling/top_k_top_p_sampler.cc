#include "infini/ops/operators/top_k_top_p_sampler.h"

#include "ops/sampling/optional_filters.h"

namespace infini::ops::rules {

void Adapt(const TopKTopPSamplerArgs& args,
           Next<TopKTopPSamplingFromLogitsArgs> next) {
  AdaptOptionalFilters(args, std::nullopt, std::nullopt, next);
}

}  // namespace infini::ops::rules
