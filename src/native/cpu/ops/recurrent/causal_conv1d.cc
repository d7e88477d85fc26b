// Threads share blocks of channels and strips of tokens. The taps and the state
// are gathered into rows, like the tokens. Bound by memory, or on few cores by
// silu's exponential.

#include "infini/ops/operators/causal_conv1d.h"

#include <algorithm>

#include "core/context.h"
#include "native/cpu/scratch.h"
#include "native/cpu/simd/math.h"
#include "native/cpu/simd/writer.h"
#include "ops/recurrent/strips.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

namespace {

constexpr int64_t kBlockChannels = 1024;
constexpr int64_t kStripTokens = 128;

template <typename T>
class ChannelBlock {
 public:
  ChannelBlock(const CausalConv1dArgs& args, int64_t first)
      : args_(args),
        first_(first),
        width_(Min(Extent(args.qkv, 2) - first, kBlockChannels)),
        taps_(static_cast<int>(args.weight.size(2))),
        weights_(ThreadScratch<T>(2 * taps_ * kBlockChannels)),
        bias_(weights_ + taps_ * kBlockChannels),
        history_(bias_ + kBlockChannels) {
    for (int tap = 0; tap < taps_; ++tap)
      CopyRun(Along(0, args.weight, 0, 0, tap), Row(weights_, tap), width_);
    if (!args.bias) {
      std::fill_n(bias_, width_, T{});
    } else {
      CopyRun(Along(0, *args.bias, 0), Row(bias_, 0), width_);
    }
  }

  void LoadState(const Request& request) const {
    for (int i = 0; i + 1 < taps_; ++i) {
      if (request.resumes) {
        CopyRun(Along(1, args_.conv_state, request.source, 0, i),
                Row(history_, i), width_);
      } else {
        std::fill_n(Row(history_, i).data, width_, T{});
      }
    }
  }

  void StoreState(const Request& request) const {
    const Tensor& states =
        args_.final_conv_state ? *args_.final_conv_state : args_.conv_state;
    for (int i = 0; i + 1 < taps_; ++i) {
      CopyRun(Input(request, request.length + i),
              Along(1, states, request.target, 0, i), width_);
    }
  }

  void Convolve(const Request& request, int64_t token,
                const Writer& writer) const {
    Run<T> window[kMaxCausalTaps];
    for (int i = 0; i < taps_; ++i) window[i] = Input(request, token + i);
    const Run<T> newest = window[taps_ - 1];
    const Run<T> out =
        Along(2, args_.out, request.batch, request.first + token, 0);
    writer.Write(
        out, width_, AreDense(newest, out),
        [&window, *this, silu = args_.silu](auto chunk) {
          Vec sum = Load(Row(bias_, 0), chunk);
          for (int i = 0; i < taps_; ++i) {
            sum = MulAdd(Load(Row(weights_, i), chunk), Load(window[i], chunk),
                         sum);
          }
          return silu ? Logistic(sum, sum) : sum;
        },
        newest.data + args_.qkv.stride(1));
  }

 private:
  static Run<T> Row(T* rows, int64_t row) {
    return {rows + row * kBlockChannels, 1};
  }

  // The block's channels, which lie along `dim`, at an index that has 0 there.
  template <typename... Index>
  Run<T> Along(int dim, const Tensor& tensor, Index... index) const {
    const Span<Tensor::Stride> strides = tensor.strides();
    T* data = tensor.data<T>() + first_ * strides[dim];
    int each = 0;
    ((data += index * strides[each++]), ...);
    return {data, strides[dim]};
  }

  // Counted through the state, and then the request's tokens.
  Run<T> Input(const Request& request, int64_t i) const {
    const int64_t token = i - (taps_ - 1);
    if (token < 0) return Row(history_, i);
    return Along(2, args_.qkv, request.batch, request.first + token, 0);
  }

  const CausalConv1dArgs& args_;
  int64_t first_;
  int64_t width_;
  int taps_;
  T* weights_;
  T* bias_;
  T* history_;
};

template <typename T>
void ConvolveStrips(const CausalConv1dArgs& args, const Requests& requests) {
  const int64_t channels = Extent(args.qkv, 2);
  const int64_t strips = StripCount(requests, kStripTokens);
  const int64_t each_block = requests.count * strips;
  const int64_t work = Min(channels, kBlockChannels) *
                       (kMaxCausalTaps + requests.MeanLength() / strips);
  const auto convolve = [&](int64_t begin, int64_t end) {
    const Writer writer(args.out);
    std::optional<ChannelBlock<T>> block;
    for (int64_t item = begin; item < end; ++item) {
      if (item == begin || item % each_block == 0)
        block.emplace(args, item / each_block * kBlockChannels);
      const Request request = requests[item % each_block / strips];
      if (request.is_skipped) continue;
      const Strip strip(request, item % strips, strips);
      if (strip.begin == 0) block->LoadState(request);
      for (int64_t token = strip.begin; token < strip.end; ++token)
        block->Convolve(request, token, writer);
      if (strip.begin == 0) block->StoreState(request);
    }
  };
  ParallelFor(CeilDiv(channels, kBlockChannels) * each_block, work, convolve);
}

}  // namespace

void CausalConv1d(const Context& /*context*/, const CausalConv1dArgs& args) {
  const Requests requests(args, args.qkv, args.conv_state);
  rules::CheckIndices(requests);
  VisitType(FloatTypes{}, args.qkv.dtype(),
            [&](auto type) { ConvolveStrips<decltype(type)>(args, requests); });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
