// A block for each row. Its best tokens are listed in shared memory, and ranked
// by comparing all pairs. Bound by how fast one multiprocessor reads.

#include "native/cuda/ops/sampling/tokens.cuh"
#include "ops/sampling/logprobs.h"

namespace infini::ops::cuda {

namespace {

static_assert(kMostLogprobs <= kListCapacity);

template <typename T>
__global__ void __launch_bounds__(kSelectThreads)
    LogprobsKernel(const INFINI_OPS_GRID_CONSTANT Logprobs call) {
  __shared__ Rank ranks[kListCapacity];
  AwaitEarlierKernels();
  const int64_t row = blockIdx.x;
  Tokens<T> tokens(call, row, ranks);
  const float best = tokens.FindBest();
  // In fixed point, as fine as cannot overflow. A sum of floats would depend on
  // the row's alignment, and so on its place in the batch.
  const auto one =
      static_cast<float>(uint64_t{1} << (31 + __clz(tokens.vocabulary)));
  uint64_t total = 0;
  tokens.ForEachLogit([&](float logit, int /*token*/) {
    total += static_cast<uint64_t>(
        expf(Normalizer::Below(best, CleanLogit(logit))) * one);
  });
  total = ReduceTeam(total, Plus());
  const Normalizer normalizer{best, logf(static_cast<float>(total) / one)};
  if (threadIdx.x == 0) {
    const int64_t token = call.tokens[row];
    call.Store(row, 0, token,
               normalizer.LogprobOf(InRange(token, call.vocabulary)
                                        ? CleanLogit(tokens.LogitAt(token))
                                        : -kInfinity));
  }
  if (call.count == 0) return;
  tokens.KeepTopK(call.count);
  tokens.TryToList();
  tokens.ForEach([&](Rank rank) {
    int above = 0;
    for (int i = 0; i < call.count; ++i) above += ranks[i] > rank;
    call.Store(row, 1 + above, TokenOf(rank),
               normalizer.LogprobOf(LogitOf(rank)));
  });
}

}  // namespace

void TokenLogprobs(const Context& context, const TokenLogprobsArgs& args) {
  const Logprobs call(args);
  VisitType(FloatAndDoubleTypes{}, args.logits.dtype(), [&](auto type) {
    Launch<LogprobsKernel<decltype(type)>>(context, {call.rows, kSelectThreads},
                                           call);
  });
}

}  // namespace infini::ops::cuda
