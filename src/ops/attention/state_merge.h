#ifndef INFINI_OPS_OPS_ATTENTION_STATE_MERGE_H_
#define INFINI_OPS_OPS_ATTENTION_STATE_MERGE_H_

// `merge_attn_states` as kernels see it. A row is one head of one token.

#include <cmath>

#include "ops/attention/heads.h"

namespace infini::ops {

struct MergeAttnStatesArgs;

struct StateMerge {
  struct State {
    Heads output;
    Heads lse;
  };

  struct Row {
    template <typename T>
    INFINI_OPS_HOST_DEVICE T* In(const Heads& heads) const {
      return heads.At<T>(outer, token, head);
    }

    int64_t outer;
    int64_t token;
    int64_t head;
  };

  // A side with a weight of 0 is to be ignored, since it may hold NaN.
  struct Weights {
    float prefix;
    float suffix;
    float lse;
  };

  explicit StateMerge(const MergeAttnStatesArgs& args);

  INFINI_OPS_HOST_DEVICE Row RowAt(int64_t index) const {
    const int64_t token = index / heads;
    const int64_t outer = token / tokens;
    return {outer, token - outer * tokens, index - token * heads};
  }

  INFINI_OPS_HOST_DEVICE Weights Weigh(Row row) const {
    const auto read = [&](const State& side) {
      const float lse = *row.In<float>(side.lse);
      return lse == kInfinity ? -kInfinity : lse;
    };
    const float a = read(prefix);
    const float b = read(suffix);
    if (a == -kInfinity && b == -kInfinity) return {0, 0, kInfinity};
    const float ratio = std::exp(-std::abs(a - b));  // Lighter over heavier.
    const float heavier = 1 / (1 + ratio);
    const float shares[] = {ratio * heavier, heavier};
    return {shares[a > b], shares[a <= b], Max(a, b) + std::log(1 + ratio)};
  }

  State prefix;
  State suffix;
  State merged;  // Its `lse` has no data if it is not wanted.
  int64_t tokens;
  int64_t heads;
  int64_t size;
  int64_t rows;
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_ATTENTION_STATE_MERGE_H_
