#ifndef INFINI_OPS_OPS_ATTENTION_SCORING_H_
#define INFINI_OPS_OPS_ATTENTION_SCORING_H_

// Which keys a query sees, and how their products become scores.

#include <cmath>
#include <cstdint>

#include "core/element_types.h"
#include "ops/attention/heads.h"
#include "ops/attention/sequences.h"

namespace infini::ops {

struct Scoring {
  template <typename Args>
  Scoring(const Args& args, double default_scale)
      : scale(static_cast<float>(args.softmax_scale.value_or(default_scale))),
        window_right(args.causal ? 0 : kMaxTokens) {
    if (!args.tree_mask) return;
    tree_mask = Heads(Unsqueeze(*args.tree_mask, -2));
    tree_keys = static_cast<int>(args.tree_mask->size(-1));
  }

  // The soft cap, the window, ALiBi and sinks, which latent attention lacks.
  template <typename Args>
  void TakeFlashOptions(const Args& args) {
    // Kernels divide by the cap. Any below this range makes all weights equal.
    constexpr double kCapRange = 0x1p40;
    given_softcap = static_cast<float>(
        args.softcap > 0 ? Max(args.softcap, 1 / kCapRange) : 0);
    softcap = args.softcap < kCapRange ? given_softcap : 0;
    const auto window = [](int64_t size) {
      return static_cast<int>(InRange(size, kMaxTokens) ? size : kMaxTokens);
    };
    window_left = window(args.window_size[0]);
    if (!args.causal) window_right = window(args.window_size[1]);
    if (const auto& given = args.alibi_slopes) {
      slopes = given->template data<float>();
      slope_strides[0] = given->ndim() == 2 ? given->stride(0) : 0;
      slope_strides[1] = given->stride(-1);
    }
    sinks = AnyVector<float, FloatTypes>(args.sinks);
  }

  // Whether scores need only a positive factor, which the exponent can apply.
  INFINI_OPS_HOST_DEVICE bool HasPlainScores() const {
    return softcap == 0 && slopes == nullptr && scale > 0;
  }

  // What turns scores, adjusted unless they are plain, into base-2 exponents.
  INFINI_OPS_HOST_DEVICE float ExponentScale() const {
    return HasPlainScores() ? scale * kLog2E : kLog2E;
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

  // The tree mask's first column. It may lie before the first key.
  INFINI_OPS_HOST_DEVICE int FirstTreeKey(const Sequence& sequence) const {
    return sequence.keys - tree_keys;
  }

  INFINI_OPS_HOST_DEVICE const uint8_t* TreeMaskOf(const Sequence& sequence,
                                                   int query) const {
    return tree_mask.At<uint8_t>(sequence.batch, sequence.first_query + query,
                                 0);
  }

  INFINI_OPS_HOST_DEVICE bool TreeHides(const Sequence& sequence, int query,
                                        int key) const {
    const int column = key - FirstTreeKey(sequence);
    return InRange(column, tree_keys) &&
           TreeMaskOf(sequence, query)[column] == 0;
  }

  INFINI_OPS_HOST_DEVICE float SlopeOf(int batch, int head) const {
    return slopes ? slopes[batch * slope_strides[0] + head * slope_strides[1]]
                  : 0;
  }

  float scale;
  float softcap = 0;        // 0 also if it is too large to move a sound score.
  float given_softcap = 0;  // For the scores that are not.
  int window_left = kMaxTokens;
  int window_right;
  int tree_keys = 0;
  const float* slopes = nullptr;
  int64_t slope_strides[2] = {};
  AnyVector<float, FloatTypes> sinks;
  Heads tree_mask;  // A vector of `tree_keys` bytes for each query.
};

// Adds a sink to a softmax's state. Returns what that multiplies the weighted
// sums by.
template <typename Real>
INFINI_OPS_HOST_DEVICE Real AddSink(Real sink, Real& largest, Real& total) {
  if (sink == -kInfinity) return 1;
  if (!(sink > largest)) {
    total += std::exp(static_cast<float>(sink - largest));
    return 1;
  }
  const Real decay = std::exp(static_cast<float>(largest - sink));
  largest = sink;
  total = total * decay + 1;
  return decay;
}

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_ATTENTION_SCORING_H_
