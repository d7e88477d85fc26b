// A block takes a stretch of a row. It scans the row's lists for its own
// tokens, which it counts in shared memory. Bound by memory, or by long
// histories.

#include "native/cuda/device/pack.cuh"
#include "native/cuda/ops/sampling/parameters.cuh"
#include "ops/sampling/adjustments.h"

namespace infini::ops::cuda {

namespace {

constexpr int kThreads = 512;
constexpr int kBlockTokens = 4096;

template <typename T>
__global__ void __launch_bounds__(kThreads)
    AdjustKernel(const INFINI_OPS_GRID_CONSTANT Adjustments call) {
  __shared__ Mentions mentions[kBlockTokens];
  __shared__ int bias_places[kBlockTokens];
  const int64_t blocks = CeilDiv(call.vocabulary, kBlockTokens);
  const int64_t row = blockIdx.x / blocks;
  const int64_t first = blockIdx.x % blocks * kBlockTokens;
  for (int i = threadIdx.x; i < kBlockTokens; i += kThreads) {
    mentions[i] = 0;
    bias_places[i] = -1;
  }
  __syncthreads();
  AwaitEarlierKernels();
  const auto for_each_own = [&](const TokenLists& lists, auto visit) {
#pragma unroll 4
    for (int64_t place = threadIdx.x; place < lists.length; place += kThreads) {
      const int64_t token = lists(row, place);
      if (token >= first && token < first + kBlockTokens)
        visit(token - first, static_cast<int>(place));
    }
  };
  for_each_own(call.bias_tokens,
               [&](int i, int place) { atomicMax(&bias_places[i], place); });
  for_each_own(call.prompt_tokens,
               [&](int i, int /*place*/) { atomicOr(&mentions[i], 1); });
  for_each_own(call.output_tokens,
               [&](int i, int /*place*/) { atomicAdd(&mentions[i], 2); });
  const int64_t mask = call.MaskOf(row);
  const Penalties penalties = call.PenaltiesOf(row);
  __syncthreads();

  const T* const logits = call.LogitsOf<T>(row);
  const int64_t count = Min<int64_t>(call.vocabulary - first, kBlockTokens);
  for (int i = threadIdx.x; i < count; i += kThreads) {
    const int64_t token = first + i;
    float logit = CleanLogit(
        static_cast<float>(Widen(logits[token * call.token_stride])));
    if (mask >= 0 && (call.bitmask(mask, token / 32) >> token % 32 & 1) == 0)
      logit = -kInfinity;
    const int64_t place = call.has_dense_bias ? token : bias_places[i];
    if (place >= 0) logit = CleanLogit(logit + call.bias(row, place));
    call.Out(row, token) = CleanLogit(penalties.Apply(logit, mentions[i]));
  }
}

}  // namespace

void AdjustLogits(const Context& context, const AdjustLogitsArgs& args) {
  Scratch scratch(context);
  Adjustments call(args);
  BringToDevice(context, scratch, args.repetition_penalty, call.repetition);
  BringToDevice(context, scratch, args.frequency_penalty, call.frequency);
  BringToDevice(context, scratch, args.presence_penalty, call.presence);
  VisitType(FloatAndDoubleTypes{}, args.logits.dtype(), [&](auto type) {
    Launch<AdjustKernel<decltype(type)>>(
        context, {call.rows * CeilDiv(call.vocabulary, kBlockTokens), kThreads},
        call);
  });
}

}  // namespace infini::ops::cuda
