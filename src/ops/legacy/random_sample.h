#ifndef INFINI_OPS_OPS_LEGACY_RANDOM_SAMPLE_H_
#define INFINI_OPS_OPS_LEGACY_RANDOM_SAMPLE_H_

// The definition of `random_sample_infinilm`, in the terms of the sampler's.

#include "infini/ops/operators/random_sample_infinilm.h"
#include "ops/sampling/sampling.h"

namespace infini::ops {

struct QuantileDraw {
  explicit QuantileDraw(const RandomSampleInfinilmArgs& args)
      : logits(args.logits),
        vocabulary(static_cast<int64_t>(args.logits.numel())),
        share(args.random_val),
        out(args.out) {
    if (args.random_val == 0 || args.topp == 0 || args.temperature == 0) return;
    filter = {InRange(args.topk - 1, vocabulary) ? args.topk : vocabulary,
              Float64(args.topp), kLog2E / args.temperature};
  }

  INFINI_OPS_HOST_DEVICE Rank RankAt(int64_t token) const {
    return RankOf(CleanLogit(logits[token]), static_cast<uint32_t>(token));
  }

  // The mass that the best tokens must reach, given that of all and of the top
  // k.
  INFINI_OPS_HOST_DEVICE uint64_t Quota(uint64_t total, uint64_t top) const {
    return Max<uint64_t>(ShareOf(share, Min(filter.Quota(total), top)), 1);
  }

  AnyVector<float, StoredFloatTypes> logits;
  int64_t vocabulary;
  Float64 share;
  Filter filter{1, Float64(1), kLog2E};
  AnyVector<int64_t, AnySignIndexTypes> out;
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_LEGACY_RANDOM_SAMPLE_H_
