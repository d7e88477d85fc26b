// A team of threads for each row, which is usually one head. A row is read
// twice, the second time from the cache. Bound by memory.

#include "core/views.h"
#include "infini/ops/operators/gated_rms_norm.h"
#include "native/cuda/device/reduce.cuh"
#include "native/cuda/device/row.cuh"
#include "native/cuda/launch.cuh"
#include "ops/elementwise/activations.h"

namespace infini::ops::cuda {

namespace {

template <typename T, typename Weight, int kSize>
struct GatedRows {
  LoopNest<3> rows;
  Row<T, kSize> input;
  Row<T, kSize> gate;
  Row<T, kSize> out;
  Row<Weight, kSize> weight;
  int64_t packs;
  float eps;
};

template <typename T, typename Weight, int kSize>
__global__ void __launch_bounds__(1024)
    GatedRmsKernel(const GatedRows<T, Weight, kSize> task) {
  // Teams past the last row stay for the reduction, with nothing to do.
  const int64_t packs = RowIndex() < task.rows.count ? task.packs : 0;
  const Offsets<3> offsets = task.rows.At(RowIndex());
  const auto input = task.input + offsets[0];
  const auto gate = task.gate + offsets[1];
  const auto out = task.out + offsets[2];
  const auto width = static_cast<float>(task.packs * kSize);
  AwaitEarlierKernels();

  float squares = 0;
  for (int64_t pack = threadIdx.x; pack < packs; pack += blockDim.x) {
    const Pack<T, kSize> x = input.Load(pack);
#pragma unroll
    for (int i = 0; i < kSize; ++i) squares += x[i] * x[i];
  }
  const float scale = rsqrtf(ReduceTeam(squares, Plus()) / width + task.eps);
  for (int64_t pack = threadIdx.x; pack < packs; pack += blockDim.x) {
    Pack<T, kSize> x = input.Load(pack);
    const Pack<T, kSize> gates = gate.Load(pack);
    const Pack<Weight, kSize> weights = task.weight.Load(pack);
#pragma unroll
    for (int i = 0; i < kSize; ++i)
      x.Set(i, activation::Gate()(gates[i], x[i] * scale * weights[i]));
    out.Store(pack, x);
  }
}

template <typename T, typename Weight>
void NormalizeAndGateRows(const Context& context,
                          const GatedRmsNormArgs& args) {
  constexpr int kFull = kFullPack<T>;
  const bool packed = HasPackedRows<kFull, T>(args.input) &&
                      HasPackedRows<kFull, T>(args.gate) &&
                      HasPackedRows<kFull, T>(args.out) &&
                      HasPackedRows<kFull, Weight>(args.weight);
  VisitPackSize<kFull>(packed, [&](auto size) {
    constexpr int kSize = size;
    const GatedRows<T, Weight, kSize> task{
        RowsOf(args.input, args.gate, args.out),
        Row<T, kSize>::Of(args.input),
        Row<T, kSize>::Of(args.gate),
        Row<T, kSize>::Of(args.out),
        Row<Weight, kSize>::Of(args.weight),
        Extent(args.input, -1) / kSize,
        args.eps};
    Launch<GatedRmsKernel<T, Weight, kSize>>(
        context,
        TeamsFor(task.rows.count, CeilDiv(task.packs, 2)).Writing({&args.out}),
        task);
  });
}

}  // namespace

void GatedRmsNorm(const Context& context, const GatedRmsNormArgs& args) {
  VisitType(FloatTypes{}, args.input.dtype(), [&](auto type) {
    VisitType(FloatTypes{}, args.weight.dtype(), [&](auto weight) {
      NormalizeAndGateRows<decltype(type), decltype(weight)>(context, args);
    });
  });
}

}  // namespace infini::ops::cuda
