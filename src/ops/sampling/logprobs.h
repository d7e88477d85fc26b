#ifndef INFINI_OPS_OPS_SAMPLING_LOGPROBS_H_
#define INFINI_OPS_OPS_SAMPLING_LOGPROBS_H_

#include "infini/ops/operators/token_logprobs.h"
#include "ops/sampling/sampling.h"

namespace infini::ops {

// A row's softmax. Where the best is infinite, those that equal it share all.
struct Normalizer {
  static INFINI_OPS_HOST_DEVICE float Below(float best, float logit) {
    return logit == best ? 0 : logit - best;
  }

  INFINI_OPS_HOST_DEVICE float LogprobOf(float logit) const {
    return logit == -kInfinity ? logit : Below(best, logit) - log_total;
  }

  float best;
  float log_total;
};

struct Logprobs : LogitRows {
  explicit Logprobs(const TokenLogprobsArgs& args);

  INFINI_OPS_HOST_DEVICE void Store(int64_t row, int64_t place, int64_t token,
                                    float logprob) const {
    values[row * value_strides[0] + place * value_strides[1]] = logprob;
    names.StoreAtOffset(token, row * name_strides[0] + place * name_strides[1]);
  }

  IndexVector tokens;
  int count;
  float* values;
  int64_t value_strides[2];
  IndexVector names;
  int64_t name_strides[2];
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_SAMPLING_LOGPROBS_H_
