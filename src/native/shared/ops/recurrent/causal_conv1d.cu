// A thread for each channel of each strip of tokens, with its taps and its
// window in registers. Bound by the latency of its narrow loads.

#include "infini/ops/operators/causal_conv1d.h"
#include "native/shared/for_each.cuh"
#include "native/shared/strided.h"
#include "ops/elementwise/activations.h"
#include "ops/recurrent/strips.h"

namespace infini::ops::shared {

namespace {

constexpr int64_t kStripTokens = 32;

template <typename T>
struct ConvolveStrip {
  // `token` counts from the request's first. Those before it are the state.
  INFINI_OPS_HOST_DEVICE float Input(const Request& request, int64_t token,
                                     int64_t channel) const {
    if (token >= 0) return input(request.batch, request.first + token, channel);
    if (!request.resumes) return 0;
    return pool(request.source, channel, token + taps - 1);
  }

  INFINI_OPS_HOST_DEVICE void operator()(int64_t item) const {
    const int64_t channel = TakeLast(item, channels);
    const int64_t index = TakeLast(item, strips);
    const Request request = requests[item];
    const Strip strip(request, index, strips);
    if (request.is_skipped || (index > 0 && strip.begin >= strip.end)) return;

    // Both are by age: 0 is the token's own.
    float weights[kMaxCausalTaps] = {};
    float window[kMaxCausalTaps] = {};
    INFINI_OPS_UNROLL
    for (int age = 0; age < kMaxCausalTaps; ++age) {
      if (age < taps) weights[age] = weight(channel, 0, taps - 1 - age);
      if (age + 1 < taps)
        window[age] = Input(request, strip.begin - 1 - age, channel);
    }
    const float start = bias ? bias(channel) : 0;
    for (int64_t token = strip.begin; token < strip.end; ++token) {
      const float newest = Input(request, token, channel);
      float sum = start;
      INFINI_OPS_UNROLL
      for (int age = kMaxCausalTaps - 1; age >= 0; --age) {
        window[age] = age > 0 ? window[age - 1] : newest;
        if (age < taps) sum += weights[age] * window[age];
      }
      out.Store(silu ? activation::Silu()(sum) : sum, request.batch,
                request.first + token, channel);
    }
    // Oldest first, so that in place no entry is overwritten before it is read.
    for (int i = 0; index == 0 && i + 1 < taps; ++i) {
      final_states.Store(
          Input(request, request.length - (taps - 1) + i, channel),
          request.target, channel, i);
    }
  }

  Requests requests;
  Typed<T, 3> input;
  Typed<T, 3> weight;
  Typed<T, 1> bias;
  Typed<T, 3> pool;
  Typed<T, 3> final_states;
  Typed<T, 3> out;
  int64_t channels;
  int64_t strips;
  int taps;
  bool silu;
};

}  // namespace

void CausalConv1d(const Context& context, const CausalConv1dArgs& args) {
  const Requests requests(args, args.qkv, args.conv_state);
  VisitType(FloatTypes{}, args.qkv.dtype(), [&](auto type) {
    const ConvolveStrip<decltype(type)> task{
        requests,
        args.qkv,
        args.weight,
        args.bias,
        args.conv_state,
        args.final_conv_state.value_or(args.conv_state),
        args.out,
        Extent(args.qkv, 2),
        StripCount(requests, kStripTokens),
        static_cast<int>(args.weight.size(2)),
        args.silu};
    ForEachItem(context, requests.count * task.strips * task.channels, task);
  });
}

}  // namespace infini::ops::shared
