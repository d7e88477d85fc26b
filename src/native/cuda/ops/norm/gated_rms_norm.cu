// A team of threads for each row, which is usually one head. Bound by memory.

#include "core/views.h"
#include "infini/ops/operators/gated_rms_norm.h"
#include "native/cuda/device/reduce.cuh"
#include "native/cuda/device/row.cuh"
#include "native/cuda/ops/norm/own_packs.cuh"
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
  float inverse_width;
  float eps;
};

template <typename T, typename Weight, int kSize>
__global__ void __launch_bounds__(1024)
    GatedRmsKernel(const GatedRows<T, Weight, kSize> task) {
  using Values = HeldPack<T, kSize>;
  const OwnPacks<> own(task.rows.count, task.packs);
  const Offsets<3> offsets = task.rows.At(RowIndex());
  const auto input = task.input + offsets[0];
  const auto gate = task.gate + offsets[1];
  const auto out = task.out + offsets[2];
  if (blockIdx.x < kEarlyBlocks) {
    own.Prefetch(input);
    own.Prefetch(gate);
    own.PrefetchShared(task.weight);
  }
  AwaitEarlierKernels();

  struct Operands {
    Values x;
    Values gates;
    HeldPack<Weight, kSize> weights;
  };
  const auto load = [&](int64_t pack) {
    return Operands{input.Hold(pack), gate.Hold(pack), task.weight.Hold(pack)};
  };
  Operands kept[OwnPacks<>::kKept];
  own.ForEachKept([&](int slot, int pack) { kept[slot] = load(pack); });
  float squares = 0;
  const auto take_in = [&](const Values& x) {
#pragma unroll
    for (int i = 0; i < kSize; ++i) squares += x[i] * x[i];
  };
  own.ForEachKept([&](int slot, int) { take_in(kept[slot].x); });
  if constexpr (kSize == 1)
    own.ForEachOther([&](int64_t pack) { take_in(input.Hold(pack)); });

  const float scale =
      rsqrtf(ReduceTeam(squares, Plus()) * task.inverse_width + task.eps);
  const auto finish = [&](int64_t pack, const Operands& each) {
    out.Store(pack, PackOf<T, kSize>([&](int i) {
                return activation::Gate()(each.gates[i],
                                          each.x[i] * scale * each.weights[i]);
              }));
  };
  own.ForEachKept([&](int slot, int pack) { finish(pack, kept[slot]); });
  if constexpr (kSize == 1)
    own.ForEachOther([&](int64_t pack) { finish(pack, load(pack)); });
}

template <typename T, typename Weight>
void NormalizeAndGateRows(const Context& context,
                          const GatedRmsNormArgs& args) {
  constexpr int kFull = kFullPack<T>;
  // The packed kernel keeps a whole row, which spares it registers.
  const bool packed =
      Extent(args.input, -1) <= 1024 * OwnPacks<>::kKept * kFull &&
      HasPackedRows<kFull, T>(args.input) &&
      HasPackedRows<kFull, T>(args.gate) && HasPackedRows<kFull, T>(args.out) &&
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
        1 / static_cast<float>(args.input.size(-1)),
        args.eps};
    Launch<GatedRmsKernel<T, Weight, kSize>>(
        context,
        OwnPacks<>::Teams(task.rows.count, task.packs).Writing({&args.out}),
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
