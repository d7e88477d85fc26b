#ifndef INFINI_OPS_OPS_ATTENTION_SCORING_H_
#define INFINI_OPS_OPS_ATTENTION_SCORING_H_

// Which keys a query sees, and how their products become scores.

#include <cstdint>

#include "ops/attention/sequences.h"

namespace infini::ops {

struct Scoring {
  // From the arguments that both flash operators have.
  template <typename Args>
  Scoring(const Args& args, double default_scale)
      : scale(static_cast<float>(args.softmax_scale.value_or(default_scale))) {
    // Kernels divide by the cap. Any below this range makes all weights equal.
    constexpr double kCapRange = 0x1p40;
    given_softcap = static_cast<float>(
        args.softcap > 0 ? Max(args.softcap, 1 / kCapRange) : 0);
    softcap = args.softcap < kCapRange ? given_softcap : 0;
    const auto window = [](int64_t size) {
      return static_cast<int>(InRange(size, kMaxTokens) ? size : kMaxTokens);
    };
    window_left = window(args.window_size[0]);
    window_right = args.causal ? 0 : window(args.window_size[1]);
    if (const auto& given = args.alibi_slopes) {
      slopes = given->template data<float>();
      slope_strides[0] = given->ndim() == 2 ? given->stride(0) : 0;
      slope_strides[1] = given->stride(-1);
    }
  }

  // The keys that a query's window holds. It may be empty, with `end < begin`.
  INFINI_OPS_HOST_DEVICE KeyRange VisibleKeys(const Sequence& sequence,
                                              int query) const {
    const int position = sequence.PositionOf(query);
    return {Max(position - window_left, 0),
            Min(position + window_right + 1, sequence.keys)};
  }

  // No query of the sequence sees the keys before this one.
  INFINI_OPS_HOST_DEVICE int FirstSeenKey(const Sequence& sequence) const {
    return VisibleKeys(sequence, 0).begin;
  }

  INFINI_OPS_HOST_DEVICE float SlopeOf(int batch, int head) const {
    return slopes ? slopes[batch * slope_strides[0] + head * slope_strides[1]]
                  : 0;
  }

  float scale;
  float softcap;        // 0 also if it is too large to move a sound score.
  float given_softcap;  // For the scores that are not.
  int window_left;
  int window_right;
  const float* slopes = nullptr;
  int64_t slope_strides[2] = {};
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_ATTENTION_SCORING_H_
