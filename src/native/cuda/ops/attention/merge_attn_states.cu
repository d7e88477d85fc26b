// A team for each row, with a thread for each pack. Bound by memory.

#include "infini/ops/operators/merge_attn_states.h"
#include "native/cuda/device/pack.cuh"
#include "native/cuda/launch.cuh"
#include "ops/attention/state_merge.h"

namespace infini::ops::cuda {

namespace {

template <typename T, int kSize>
__global__ void MergeStatesKernel(const StateMerge merge) {
  const StateMerge::Row row = merge.RowAt(Min(RowIndex(), merge.rows - 1));
  AwaitEarlierKernels();
  const StateMerge::Weights weights = merge.Weigh(row);
  __syncthreads();  // The merged log-sum-exp may replace one that was read.
  if (RowIndex() >= merge.rows) return;
  if (threadIdx.x == 0 && merge.merged.lse.data != nullptr)
    *row.In<float>(merge.merged.lse) = weights.lse;
  const auto share = [](float x, float weight) {
    return weight == 0 ? 0 : x * weight;
  };
  for (int64_t first = threadIdx.x * kSize; first < merge.size;
       first += blockDim.x * kSize) {
    const auto prefix = LoadPack<kSize>(row.In<T>(merge.prefix.output) + first);
    const auto suffix = LoadPack<kSize>(row.In<T>(merge.suffix.output) + first);
    Pack<T, kSize> merged;
#pragma unroll
    for (int i = 0; i < kSize; ++i) {
      merged.Set(i, share(prefix[i], weights.prefix) +
                        share(suffix[i], weights.suffix));
    }
    StorePack(merged, row.In<T>(merge.merged.output) + first);
  }
}

}  // namespace

void MergeAttnStates(const Context& context, const MergeAttnStatesArgs& args) {
  const StateMerge merge(args);
  VisitType(FloatTypes{}, args.output.dtype(), [&](auto type) {
    using T = decltype(type);
    constexpr int kFull = kFullPack<T>;
    const bool packed = HasPackedRows<kFull, T>(args.prefix_output) &&
                        HasPackedRows<kFull, T>(args.suffix_output) &&
                        HasPackedRows<kFull, T>(args.output);
    VisitPackSize<kFull>(packed, [&](auto size) {
      const int64_t threads = Min<int64_t>(merge.size / size, kWarpSize);
      Launch<MergeStatesKernel<T, size>>(context, TeamsFor(merge.rows, threads),
                                         merge);
    });
  });
}

}  // namespace infini::ops::cuda
