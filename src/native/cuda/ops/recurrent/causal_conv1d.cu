// A thread for a few channels of a strip of tokens, with its taps and its
// window in registers, and the next tokens' loads in flight. Only a request's
// first strip reaches back into its state, and so that one also writes it.
// Bound by memory.

#include "infini/ops/operators/causal_conv1d.h"
#include "native/cuda/device/held_pack.cuh"
#include "native/cuda/launch.cuh"
#include "native/cuda/ops/recurrent/settled.h"
#include "native/shared/strided.h"
#include "ops/elementwise/activations.h"
#include "ops/recurrent/strips.h"

namespace infini::ops::cuda {

namespace {

constexpr int kThreads = 128;
constexpr int kWidePack = 4;
constexpr int kCommonTaps = 4;
constexpr int kBatch = 8;  // Tokens that are loaded at once.
constexpr int kLongestStripLog2 = 5;
static_assert(kBatch >= kMaxCausalTaps - 1);

struct Convolution {
  Requests requests;
  shared::Floats<3> input;
  shared::Floats<3> weight;
  shared::Floats<1> bias;
  shared::Floats<3> pool;
  shared::Floats<3> final_states;
  shared::Floats<3> out;
  int64_t channels;
  unsigned strip_blocks;
  unsigned later_strips;  // Of a row of the batch.
  int strip_log2;
  int taps;
  bool silu;
  bool has_dense_weight;  // With all the taps that the kernel has room for.
  bool has_packed_states;
  bool is_settled;  // All but the input.
};

struct PlacedStrip {
  Request request;
  int64_t begin;  // Counted from the request's first token.
};

// The requests' first strips come first. Then each strip's length of a row, but
// its first, has one that begins in it, whatever the requests' lengths.
__device__ inline PlacedStrip PlaceStrip(const Convolution& task,
                                         unsigned index) {
  const Requests& requests = task.requests;
  int64_t token = 0;
  if (index >= requests.count) {
    index -= requests.count;
    token = int64_t{index % task.later_strips + 1} << task.strip_log2;
    index =
        requests.offsets ? requests.HolderOf(token) : index / task.later_strips;
  }
  Request request = requests[index];
  if (token == 0) return {request, 0};
  const int64_t begin = (((token - request.first - 1) >> task.strip_log2) + 1)
                        << task.strip_log2;
  request.is_skipped |= begin <= 0 || begin >= request.length;
  return {request, begin};
}

// The filters of `kSize` channels. Taps count from the oldest that there is
// room for, so a shorter filter lacks the first.
template <typename T, int kSize, int kTaps>
class Filters {
 public:
  using Values = HeldPack<T, kSize>;

  __device__ Filters(const Convolution& task, int64_t channel)
      : task_(task), channel_(channel), first_tap_(kTaps - task.taps) {}

  __device__ void LoadWeights() {
    bias_ = Values::LoadIf(bool{task_.bias}, task_.bias.AddressOf<T>(channel_));
    if (task_.has_dense_weight) {
      weights_ = Weights::Load(task_.weight.AddressOf<T>(channel_, 0, 0));
      return;
    }
    weights_ = Weights(PackOf<T, kSize * kTaps>([&](int i) {
      const int tap = Max(i % kTaps - first_tap_, 0);
      return Widen(*task_.weight.AddressOf<T>(channel_ + i / kTaps, 0, tap));
    }));
  }

  __device__ void LoadState(int64_t row) {
    const int64_t stride = task_.pool.strides[1];
    ForEachOlder([&](int i, Values& older) {
      const T* const first = task_.pool.AddressOf<T>(row, channel_, i);
      older = task_.has_packed_states ? Values::Load(first)
                                      : Values(PackOf<T, kSize>([&](int c) {
                                          return Widen(first[c * stride]);
                                        }));
    });
  }

  __device__ void StoreState(int64_t row) {
    const int64_t stride = task_.final_states.strides[1];
    ForEachOlder([&](int i, const Values& older) {
      T* const first = task_.final_states.AddressOf<T>(row, channel_, i);
      if (task_.has_packed_states) return StoreGlobal(older.pack(), first);
#pragma unroll
      for (int c = 0; c < kSize; ++c) first[c * stride] = older.pack().items[c];
    });
  }

  // With the tokens before that one.
  __device__ void FillWindow(int64_t batch, int64_t token) {
    ForEachOlder([&](int i, Values& older) {
      older = Values::Load(task_.input.AddressOf<T>(
          batch, token - (task_.taps - 1) + i, channel_));
    });
  }

  __device__ void Convolve(int64_t batch, int64_t first, int count) {
    const T* from = task_.input.AddressOf<T>(batch, first, channel_);
    T* to = task_.out.AddressOf<T>(batch, first, channel_);
    Values ahead[kBatch];
    const auto load = [&](int i, bool exists) {
      ahead[i] = Values::LoadIf(exists, from);
      from += task_.input.strides[1];
    };
#pragma unroll
    for (int i = 0; i < kBatch; ++i) load(i, i < count);
#pragma unroll 1
    for (; count >= kBatch; count -= kBatch) {
      Values batch[kBatch];
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        batch[i] = ahead[i];
        load(i, kBatch + i < count);
      }
#pragma unroll
      for (const Values& newest : batch) Emit(newest, to);
    }
#pragma unroll 1
    for (; count > 0; --count) {
      Emit(ahead[0], to);
#pragma unroll
      for (int i = 1; i < kBatch; ++i) ahead[i - 1] = ahead[i];
    }
  }

 private:
  using Weights = HeldPack<T, kSize * kTaps>;

  // Calls `body(place in the state, values)`.
  template <typename Body>
  __device__ void ForEachOlder(Body body) {
#pragma unroll
    for (int tap = 0; tap < kTaps - 1; ++tap) {
      if (tap >= first_tap_) body(tap - first_tap_, window_[tap]);
    }
  }

  __device__ void Emit(const Values& newest, T*& to) {
    window_[kTaps - 1] = newest;
    StoreGlobal(PackOf<T, kSize>([&](int c) {
                  float sum = bias_[c];
#pragma unroll
                  for (int tap = 0; tap < kTaps; ++tap) {
                    if (tap >= first_tap_)
                      sum += weights_[c * kTaps + tap] * window_[tap][c];
                  }
                  // A branch would keep the channels' work apart.
                  return activation::Logistic(sum,
                                              task_.silu ? sum : kInfinity);
                }),
                to);
    to += task_.out.strides[1];
#pragma unroll
    for (int tap = 1; tap < kTaps; ++tap) window_[tap - 1] = window_[tap];
  }

  const Convolution& task_;
  const int64_t channel_;
  const int first_tap_;
  Weights weights_;
  Values bias_;
  Values window_[kTaps] = {};
};

template <typename T, int kSize, int kTaps>
__global__ void __launch_bounds__(kThreads, sizeof(T) == 2 ? 5 : 3)
    ConvolutionKernel(const INFINI_OPS_GRID_CONSTANT Convolution task) {
  const int64_t channel =
      (int64_t{blockIdx.x % task.strip_blocks} * kThreads + threadIdx.x) *
      kSize;
  if (channel >= task.channels) return;
  Filters<T, kSize, kTaps> filters(task, channel);
  PlacedStrip strip;
  const Request& request = strip.request;
  ReadAroundAwait(task.is_settled, [&] {
    filters.LoadWeights();
    strip = PlaceStrip(task, blockIdx.x / task.strip_blocks);
    if (!request.is_skipped && request.resumes && strip.begin == 0)
      filters.LoadState(request.source);
  });
  if (request.is_skipped) return;
  const int count =
      Min<int64_t>(request.length - strip.begin, 1 << task.strip_log2);
  const int64_t first = request.first + strip.begin;
  if (strip.begin > 0) filters.FillWindow(request.batch, first);
  filters.Convolve(request.batch, first, count);
  if (strip.begin > 0) return;
  if (count < request.length)
    filters.FillWindow(request.batch, request.first + request.length);
  filters.StoreState(request.target);
}

// Longer strips spend less on their start, as long as they fill the GPU.
int StripLog2For(const Context& context, int64_t token_blocks) {
  const int64_t wanted_blocks = 7 * MultiprocessorCount(context);
  int log2 = kLongestStripLog2;
  while (1 << log2 > kBatch && token_blocks >> log2 < wanted_blocks) --log2;
  return log2;
}

template <typename T, int kSize, int kTaps>
void Convolve(const Context& context, const CausalConv1dArgs& args,
              const Requests& requests) {
  const Tensor& final_states =
      args.final_conv_state ? *args.final_conv_state : args.conv_state;
  const auto has_packed_channels = [](const Tensor& states) {
    return HasPackedRows<kSize, T>(SwapDims(states, 1, 2));
  };
  const auto taps = static_cast<int>(args.weight.size(2));
  const int64_t rows = Extent(args.qkv, 0);
  const int64_t strip_blocks = CeilDiv(Extent(args.qkv, 2), kThreads * kSize);
  const int strip_log2 =
      StripLog2For(context, rows * requests.row_length * strip_blocks);
  const int64_t later_strips =
      Max<int64_t>(requests.row_length - 1, 0) >> strip_log2;
  const Convolution task{
      requests,
      args.qkv,
      args.weight,
      args.bias,
      args.conv_state,
      final_states,
      args.out,
      Extent(args.qkv, 2),
      static_cast<unsigned>(strip_blocks),
      static_cast<unsigned>(later_strips),
      strip_log2,
      taps,
      args.silu,
      taps == kTaps && args.weight.IsContiguous() &&
          StartsPack<kSize * kTaps>(args.weight.data<T>()),
      has_packed_channels(args.conv_state) && has_packed_channels(final_states),
      HasSettledRequests(context, args) &&
          AreSettled(context, args.weight, args.bias, args.conv_state)};
  Launch<ConvolutionKernel<T, kSize, kTaps>>(
      context,
      {(requests.count + rows * later_strips) * strip_blocks,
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
    if (packed)
      return Convolve<T, kWidePack, kCommonTaps>(context, args, requests);
    Convolve<T, 1, kMaxCausalTaps>(context, args, requests);
  });
}

}  // namespace infini::ops::cuda
