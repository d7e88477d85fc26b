// Each thread sums one pack of the output. Eight neighbours share a token, and
// each looks up one of the entries that all then load at once. Bound by memory.

#include "native/cuda/device/reduce.cuh"
#include "native/cuda/device/row.cuh"
#include "native/cuda/launch.cuh"
#include "ops/moe/moe_sum.h"

namespace infini::ops::cuda {

namespace {

constexpr int kAtOnce = 8;

template <typename T, int kSize>
struct Summation {
  TakenEntries taken;
  Row<T, kSize> input;
  Row<T, kSize> out;
  int64_t input_strides[2];
  int64_t out_stride;
  int64_t tokens;
  int64_t entries;
  int64_t packs;
};

template <typename T, int kSize>
__global__ void SumKernel(const Summation<T, kSize> task) {
  const int64_t width = RoundUp(task.packs, kAtOnce);
  const int64_t token = ThreadIndex() / width;
  const int64_t pack = ThreadIndex() - token * width;
  const int lane = threadIdx.x % kAtOnce;
  const bool has_token = token < task.tokens;
  const bool has_pack = has_token && pack < task.packs;
  const T* term = (task.input + token * task.input_strides[0]).Address(pack);
  AwaitEarlierKernels();
  float sums[kSize] = {};
  for (int64_t entry = lane; entry - lane < task.entries; entry += kAtOnce) {
    const bool is_taken =
        has_token && entry < task.entries && task.taken.Has(token, entry);
    const int taken = ReduceLanes(is_taken << lane, kAtOnce, Plus());
    Pack<T, kSize> terms[kAtOnce] = {};
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i, term += task.input_strides[1]) {
      if (has_pack && (taken >> i & 1) != 0) terms[i] = LoadPack<kSize>(term);
    }
#pragma unroll
    for (int i = 0; i < kAtOnce * kSize; ++i)
      sums[i % kSize] += terms[i / kSize][i % kSize];
  }
  if (!has_pack) return;
  Pack<T, kSize> result;
#pragma unroll
  for (int i = 0; i < kSize; ++i) result.Set(i, sums[i]);
  (task.out + token * task.out_stride).Store(pack, result);
}

}  // namespace

void MoeSum(const Context& context, const MoeSumArgs& args) {
  const Tensor& input = args.input;
  VisitType(FloatTypes{}, input.dtype(), [&](auto type) {
    using T = decltype(type);
    constexpr int kFull = kFullPack<T>;
    VisitPackSize<kFull>(
        HasPackedRows<kFull, T>(input) && HasPackedRows<kFull, T>(args.output),
        [&](auto size) {
          constexpr int kSize = size;
          const Summation<T, kSize> task{TakenEntries(args),
                                         Row<T, kSize>::Of(input),
                                         Row<T, kSize>::Of(args.output),
                                         {input.stride(0), input.stride(1)},
                                         args.output.stride(0),
                                         Extent(input, 0),
                                         Extent(input, 1),
                                         Extent(input, 2) / kSize};
          Launch<SumKernel<T, kSize>>(
              context, ThreadsFor(task.tokens * RoundUp(task.packs, kAtOnce)),
              task);
        });
  });
}

}  // namespace infini::ops::cuda
