// A thread for a few channels of a strip of tokens, all of whose loads are in
// flight at once. Only a request's first strip reaches back into its state, and
// so that one also writes it. Bound by memory.

#include "infini/ops/operators/causal_conv1d.h"
#include "native/cuda/device/pack.cuh"
#include "native/cuda/launch.cuh"
#include "native/shared/strided.h"
#include "ops/elementwise/activations.h"
#include "ops/recurrent/strips.h"

namespace infini::ops::cuda {

namespace {

constexpr int kThreads = 128;
constexpr int kWidePack = 4;
constexpr int kCommonTaps = 4;
constexpr int kLongStrip = 16;

struct Convolution {
  Requests requests;
  shared::Floats<3> input;
  shared::Floats<3> weight;
  shared::Floats<1> bias;
  shared::Floats<3> pool;
  shared::Floats<3> final_states;
  shared::Floats<3> out;
  int64_t channels;
  int taps;
  bool silu;
  bool has_dense_weight;  // With all the taps that the kernel has room for.
  bool has_packed_states;
};

struct PlacedStrip {
  Request request;
  int64_t begin;  // Counted from the request's first token.
};

// The requests' first strips come first. Then each run of `length` tokens but a
// row's first has a strip, which begins in it, whatever the requests' lengths.
__device__ PlacedStrip PlaceStrip(const Requests& requests, unsigned index,
                                  int length) {
  if (index < requests.count) return {requests[index], 0};
  index -= requests.count;
  const unsigned runs = CeilDiv(requests.row_length, length) - 1;
  const int64_t token = int64_t{index % runs + 1} * length;
  Request request =
      requests[requests.offsets ? requests.HolderOf(token) : index / runs];
  const int64_t begin = RoundUp(token - request.first, length);
  request.is_skipped |= token <= request.first || begin >= request.length;
  return {request, begin};
}

// Neighbouring channels of one token or tap, in a tensor of any strides.
template <int kSize, typename T>
__device__ Pack<T, kSize> Gather(const T* first, int64_t stride, bool packed) {
  if (packed) return LoadPackIf<kSize>(true, first);
  Pack<T, kSize> pack;
#pragma unroll
  for (int i = 0; i < kSize; ++i) pack.items[i] = first[i * stride];
  return pack;
}

template <typename T, int kSize>
__device__ void Scatter(const Pack<T, kSize>& pack, T* first, int64_t stride,
                        bool packed) {
  if (packed) return StorePack(pack, first);
#pragma unroll
  for (int i = 0; i < kSize; ++i) first[i * stride] = pack.items[i];
}

// Oldest first, for each channel in turn. Missing taps are the oldest.
template <typename T, int kSize, int kTaps>
__device__ Pack<T, kSize * kTaps> LoadTaps(const Convolution& task,
                                           int64_t channel) {
  if (task.has_dense_weight)
    return LoadPack<kSize * kTaps>(task.weight.AddressOf<T>(channel, 0, 0));
  Pack<T, kSize* kTaps> taps = {};
#pragma unroll
  for (int i = 0; i < kSize * kTaps; ++i) {
    const int tap = i % kTaps - (kTaps - task.taps);
    if (tap >= 0)
      taps.items[i] = *task.weight.AddressOf<T>(channel + i / kTaps, 0, tap);
  }
  return taps;
}

template <typename T, int kSize, int kTaps, int kTokens>
__global__ void __launch_bounds__(kThreads)
    ConvolutionKernel(const INFINI_OPS_GRID_CONSTANT Convolution task) {
  constexpr int kOlder = kTaps - 1;
  static_assert(kTokens >= kOlder);
  using Values = Pack<T, kSize>;
  const unsigned parts = CeilDiv(task.channels, kThreads * kSize);
  const int64_t channel =
      (int64_t{blockIdx.x % parts} * kThreads + threadIdx.x) * kSize;
  AwaitEarlierKernels();
  if (channel >= task.channels) return;
  const auto weights = LoadTaps<T, kSize, kTaps>(task, channel);
  const Values bias =
      LoadPackIf<kSize>(bool{task.bias}, task.bias.AddressOf<T>(channel));
  const PlacedStrip strip =
      PlaceStrip(task.requests, blockIdx.x / parts, kTokens);
  const Request& request = strip.request;
  if (request.is_skipped) return;
  const int count = Min<int64_t>(request.length - strip.begin, kTokens);
  const int unused_taps = kTaps - task.taps;
  const int64_t first = request.first + strip.begin;
  const T* const input = task.input.AddressOf<T>(request.batch, first, channel);
  // `token` counts from the strip's first. The state lies before the request's.
  const auto load_earlier = [&](int64_t token) {
    if (strip.begin + token >= 0)
      return LoadPackIf<kSize>(true, input + token * task.input.strides[1]);
    if (!request.resumes) return Values{};
    return Gather<kSize>(
        task.pool.AddressOf<T>(request.source, channel, token + task.taps - 1),
        task.pool.strides[1], task.has_packed_states);
  };

  Values window[kOlder + kTokens];
#pragma unroll
  for (int t = 0; t < kTokens; ++t) {
    window[kOlder + t] =
        LoadPackIf<kSize>(t < count, input + t * task.input.strides[1]);
  }
#pragma unroll
  for (int i = 0; i < kOlder; ++i)
    window[i] = i < unused_taps ? Values{} : load_earlier(i - kOlder);

  if (strip.begin == 0) {
    Values last[kOlder];
#pragma unroll
    for (int i = 0; i < kOlder; ++i) {
      if (i >= unused_taps) last[i] = load_earlier(request.length - kOlder + i);
    }
#pragma unroll
    for (int i = 0; i < kOlder; ++i) {
      if (i < unused_taps) continue;
      Scatter(last[i],
              task.final_states.AddressOf<T>(request.target, channel,
                                             i - unused_taps),
              task.final_states.strides[1], task.has_packed_states);
    }
  }

  T* const out = task.out.AddressOf<T>(request.batch, first, channel);
#pragma unroll
  for (int t = 0; t < kTokens; ++t) {
    if (t >= count) break;
    Values results;
#pragma unroll
    for (int i = 0; i < kSize; ++i) {
      float sum = bias[i];
#pragma unroll
      for (int tap = 0; tap < kTaps; ++tap) {
        if (tap >= unused_taps)
          sum += weights[i * kTaps + tap] * window[t + tap][i];
      }
      results.Set(i, task.silu ? activation::Silu()(sum) : sum);
    }
    StorePack(results, out + t * task.out.strides[1]);
  }
}

template <typename T, int kSize, int kTaps, int kTokens>
void Convolve(const Context& context, const CausalConv1dArgs& args,
              const Requests& requests) {
  const Tensor& final_states =
      args.final_conv_state ? *args.final_conv_state : args.conv_state;
  const auto has_packed_channels = [](const Tensor& states) {
    return HasPackedRows<kSize, T>(SwapDims(states, 1, 2));
  };
  const auto taps = static_cast<int>(args.weight.size(2));
  const Convolution task{requests,
                         args.qkv,
                         args.weight,
                         args.bias,
                         args.conv_state,
                         final_states,
                         args.out,
                         Extent(args.qkv, 2),
                         taps,
                         args.silu,
                         taps == kTaps && args.weight.IsContiguous() &&
                             StartsPack<kSize * kTaps>(args.weight.data<T>()),
                         has_packed_channels(args.conv_state) &&
                             has_packed_channels(final_states)};
  const int64_t later_strips =
      Extent(args.qkv, 0) *
      Max<int64_t>(CeilDiv(requests.row_length, kTokens) - 1, 0);
  Launch<ConvolutionKernel<T, kSize, kTaps, kTokens>>(
      context,
      {(requests.count + later_strips) *
           CeilDiv(task.channels, kThreads * kSize),
       kThreads,
       0,
       {&args.out, &final_states}},
      task);
}

}  // namespace

void CausalConv1d(const Context& context, const CausalConv1dArgs& args) {
  const Requests requests(args, args.qkv, args.conv_state);
  if (requests.count == 0) return;
  VisitType(FloatTypes{}, args.qkv.dtype(), [&](auto type) {
    using T = decltype(type);
    const bool packed = args.weight.size(2) <= kCommonTaps &&
                        HasPackedRows<kWidePack, T>(args.qkv) &&
                        HasPackedRows<kWidePack, T>(args.out) &&
                        (!args.bias || HasPackedRows<kWidePack, T>(*args.bias));
    if (!packed) {
      Convolve<T, 1, kMaxCausalTaps, kMaxCausalTaps>(context, args, requests);
    } else if (requests.MeanLength() < kLongStrip) {
      Convolve<T, kWidePack, kCommonTaps, kCommonTaps>(context, args, requests);
    } else {
      Convolve<T, kWidePack, kCommonTaps, kLongStrip>(context, args, requests);
    }
  });
}

}  // namespace infini::ops::cuda
