// After the survey, a block for each row adds up its stretches, and ranks its
// best tokens by comparing all pairs. Bound by the survey.

#include "native/cuda/ops/sampling/logprobs.h"

#include "native/cuda/ops/sampling/shortlist.cuh"

namespace infini::ops::cuda {

namespace {

// In fixed point, as fine as cannot overflow.
__device__ Normalizer NormalizerOf(const RowSummary& row, float best) {
  const auto one =
      static_cast<float>(uint64_t{1} << (21 + __clz(row.stretch_count)));
  uint64_t total = 0;
  for (int i = threadIdx.x; i < row.stretch_count; i += kRowThreads) {
    const StretchSummary stretch = row.stretches[i];
    total += static_cast<uint64_t>(expf(Normalizer::Below(best, stretch.peak)) *
                                   (stretch.mass / kBestOdds) * one);
  }
  return {best, logf(static_cast<float>(ReduceBlock(total, WarpSum())) / one)};
}

// Leaves at least the `count` best tokens in the shared list, and gives how
// many.
__device__ int ListBest(const RowSummary& row, int count, Tokens& tokens) {
  __shared__ int size;
  if (tokens.best > -kInfinity) Shortlist(row, count, tokens);
  if (tokens.is_shared() && tokens.size >= count) return tokens.size;
  const bool has_room = tokens.size <= kListCapacity - count;
  if (threadIdx.x == 0) size = has_room ? tokens.size : 0;
  __syncthreads();
  const auto append = [&](Rank rank) {
    Tokens::SharedList()[atomicAdd(&size, 1)] = rank;
  };
  if (has_room) {
    // The rest are the first tokens of -inf.
    for (int token = threadIdx.x; token < count; token += kRowThreads) {
      if (CleanLogit(tokens.logits[token]) == -kInfinity)
        append(RankOf(-kInfinity, token));
    }
  } else {
    tokens.StartOver();
    Keep(tokens, {Goal::kCount, static_cast<uint64_t>(count)});
    tokens.ForEachInRow(append);
  }
  __syncthreads();
  return size;
}

__device__ void StoreBest(const Logprobs& call, int size,
                          Normalizer normalizer) {
  const Rank* const ranks = Tokens::SharedList();
  for (int place = threadIdx.x; place < size; place += kRowThreads) {
    const Rank own = ranks[place];
    int above = 0;
    for (int i = 0; i < size; ++i) above += ranks[i] > own;
    if (above < call.count)
      call.Store(blockIdx.x, 1 + above, TokenOf(own),
                 normalizer.LogprobOf(LogitOf(own)));
  }
}

__global__ void __launch_bounds__(kRowThreads, 1)
    LogprobsKernel(const INFINI_OPS_GRID_CONSTANT Logprobs call,
                   const INFINI_OPS_GRID_CONSTANT Survey survey,
                   bool follows_draw) {
  static_assert(kMostLogprobs <= kListCapacity);
  const int64_t index = blockIdx.x;
  const Row& row = Row::Open(survey, blockIdx.x, [&] {
    // The draw let this kernel start only once the survey was complete, but the
    // L1 cache may hold older values.
    if (follows_draw) return __threadfence();
    AwaitEarlierKernels();
  });
  Tokens tokens{row.plan.logits, row.plan.filter, row.best};
  const Normalizer normalizer = NormalizerOf(row.summary, tokens.best);
  if (call.count > 0)
    StoreBest(call, ListBest(row.summary, call.count, tokens), normalizer);
  if (follows_draw) AwaitEarlierKernels();
  if (threadIdx.x != kRowThreads - 1) return;
  const int64_t token = call.tokens[index];
  const float logit =
      InRange(token, call.vocabulary) ? row.plan.logits[token] : -kInfinity;
  call.Store(index, 0, token, normalizer.LogprobOf(CleanLogit(logit)));
}

}  // namespace

void FindLogprobs(const Context& context, const Logprobs& call,
                  const Survey& survey, bool follows_draw) {
  Launch<LogprobsKernel>(context, {call.rows, kRowThreads}, call, survey,
                         follows_draw);
}

}  // namespace infini::ops::cuda
