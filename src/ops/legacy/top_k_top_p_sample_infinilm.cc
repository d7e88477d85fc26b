#include "infini/ops/operators/top_k_top_p_sample_infinilm.h"

#include "ops/sampling/optional_filters.h"

namespace infini::ops::rules {

void Adapt(const TopKTopPSampleInfinilmArgs& args,
           Next<TopKTopPSamplingFromLogitsArgs> next) {
  // As a tensor, it may have its top bit set.
  uint64_t offset = args.offset;
  AdaptOptionalFilters(args, static_cast<int64_t>(args.seed),
                       Tensor(&offset, Tensor::Shape(), DataType::kInt64),
                       next);
}

}  // namespace infini::ops::rules
