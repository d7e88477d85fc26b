// Each thread sums one pack of the output. Bound by memory.

#include "native/cuda/device/row.cuh"
#include "native/cuda/launch.cuh"
#include "ops/moe/moe_sum.h"

namespace infini::ops::cuda {

namespace {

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
  constexpr int kAtOnce = 4;
  const int64_t token = ThreadIndex() / task.packs;
  const int64_t pack = ThreadIndex() - token * task.packs;
  AwaitEarlierKernels();
  if (token >= task.tokens) return;
  float sums[kSize] = {};
  for (int64_t first = 0; first < task.entries; first += kAtOnce) {
    Pack<T, kSize> terms[kAtOnce] = {};
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i) {
      if (first + i >= task.entries || !task.taken.Has(token, first + i))
        continue;
      terms[i] = (task.input + (token * task.input_strides[0] +
                                (first + i) * task.input_strides[1]))
                     .Load(pack);
    }
#pragma unroll
    for (int i = 0; i < kAtOnce * kSize; ++i)
      sums[i % kSize] += terms[i / kSize][i % kSize];
  }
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
              context, ThreadsFor(task.tokens * task.packs), task);
        });
  });
}

}  // namespace infini::ops::cuda
