// A team of threads for each row. The mean and the variance are two reductions,
// as a variance from the mean square would cancel. Bound by memory.

#include "core/views.h"
#include "infini/ops/operators/layer_norm.h"
#include "native/cuda/device/reduce.cuh"
#include "native/cuda/device/row.cuh"
#include "native/cuda/ops/norm/own_packs.cuh"

namespace infini::ops::cuda {

namespace {

template <typename T, typename Weight, int kSize>
struct LayerRows {
  LoopNest<3> rows;
  Row<T, kSize> input;
  Row<T, kSize> normed;  // The residual, or else the input.
  Row<T, kSize> out;
  Row<Weight, kSize> weight;  // These may have no data.
  Row<Weight, kSize> bias;
  int64_t packs;
  float eps;
  bool adds;
};

template <typename T, typename Weight, int kSize>
__global__ void __launch_bounds__(1024)
    LayerNormKernel(const LayerRows<T, Weight, kSize> task) {
  using Values = Pack<T, kSize>;
  using Weights = Pack<Weight, kSize>;
  const OwnPacks own(task.rows.count, task.packs);
  const Offsets<3> offsets = task.rows.At(RowIndex());
  const auto input = task.input + offsets[0];
  const auto normed = task.normed + offsets[1];
  const auto out = task.out + offsets[2];
  const auto width = static_cast<float>(task.packs * kSize);
  const bool weighs = task.weight.data != nullptr;
  const bool shifts = task.bias.data != nullptr;
  if (blockIdx.x < kEarlyBlocks) {
    own.ForEachKept([&](int, int pack) {
      PrefetchLine(input.Address(pack));
      if (task.adds) PrefetchLine(normed.Address(pack));
      if (weighs) PrefetchLine(task.weight.Address(pack));
      if (shifts) PrefetchLine(task.bias.Address(pack));
    });
  }
  AwaitEarlierKernels();

  Values kept[kKeptPacks];
  Values addends[kKeptPacks];
  const auto load_addend = [&](int64_t pack) {
    return LoadPackIf<kSize>(task.adds, input.Address(pack));
  };
  own.ForEachKept([&](int slot, int pack) {
    kept[slot] = normed.Load(pack);
    addends[slot] = load_addend(pack);
  });
  float sum = 0;
  const auto take_in = [&](int64_t pack, Values x, const Values& addend) {
    if (task.adds) {
      x = Combine(x, addend, Plus());
      normed.Store(pack, x);
    }
#pragma unroll
    for (int i = 0; i < kSize; ++i) sum += x[i];
    return x;
  };
  own.ForEachKept([&](int slot, int pack) {
    kept[slot] = take_in(pack, kept[slot], addends[slot]);
  });
  own.ForEachOther([&](int64_t pack) {
    take_in(pack, normed.Load(pack), load_addend(pack));
  });
  const float mean = ReduceTeam(sum, Plus()) / width;

  const auto for_each_pack = [&](auto body) {
    own.ForEachKept([&](int slot, int pack) { body(pack, kept[slot]); });
    own.ForEachOther([&](int64_t pack) { body(pack, normed.Load(pack)); });
  };
  float squares = 0;
  for_each_pack([&](int64_t, const Values& x) {
#pragma unroll
    for (int i = 0; i < kSize; ++i) squares += (x[i] - mean) * (x[i] - mean);
  });
  const float scale = rsqrtf(ReduceTeam(squares, Plus()) / width + task.eps);
  for_each_pack([&](int64_t pack, Values x) {
    const Weights weights =
        LoadPackIf<kSize>(weighs, task.weight.Address(pack));
    const Weights biases = LoadPackIf<kSize>(shifts, task.bias.Address(pack));
#pragma unroll
    for (int i = 0; i < kSize; ++i)
      x.Set(i, (x[i] - mean) * scale * (weighs ? weights[i] : 1) + biases[i]);
    out.Store(pack, x);
  });
}

template <typename T, typename Weight>
void StandardizeRows(const Context& context, const LayerNormArgs& args) {
  constexpr int kFull = kFullPack<T>;
  const Tensor& normed = args.residual ? *args.residual : args.input;
  const bool packed =
      HasPackedRows<kFull, T>(args.input) && HasPackedRows<kFull, T>(normed) &&
      HasPackedRows<kFull, T>(args.out) &&
      (!args.weight || HasPackedRows<kFull, Weight>(*args.weight)) &&
      (!args.bias || HasPackedRows<kFull, Weight>(*args.bias));
  VisitPackSize<kFull>(packed, [&](auto size) {
    constexpr int kSize = size;
    using Weights = Row<Weight, kSize>;
    const LayerRows<T, Weight, kSize> task{
        RowsOf(args.input, normed, args.out),
        Row<T, kSize>::Of(args.input),
        Row<T, kSize>::Of(normed),
        Row<T, kSize>::Of(args.out),
        args.weight ? Weights::Of(*args.weight) : Weights{},
        args.bias ? Weights::Of(*args.bias) : Weights{},
        Extent(args.input, -1) / kSize,
        args.eps,
        args.residual.has_value()};
    Launch<LayerNormKernel<T, Weight, kSize>>(
        context,
        TeamsKeeping(task.rows.count, task.packs)
            .Writing({&args.out, task.adds ? &normed : nullptr}),
        task);
  });
}

}  // namespace

void LayerNorm(const Context& context, const LayerNormArgs& args) {
  const DataType weight_dtype =
      args.weight.value_or(args.bias.value_or(args.input)).dtype();
  VisitType(FloatTypes{}, args.input.dtype(), [&](auto type) {
    VisitType(FloatTypes{}, weight_dtype, [&](auto weight) {
      StandardizeRows<decltype(type), decltype(weight)>(context, args);
    });
  });
}

}  // namespace infini::ops::cuda
