// A team of threads for each row. The mean and the variance are two reductions,
// as a variance from the mean square would cancel. Bound by memory.

#include "core/views.h"
#include "infini/ops/operators/layer_norm.h"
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
  bool streams;
};

// An eager kernel spends registers to have all of a row's loads in flight at
// once. The other has no residual, and coarse threads.
template <bool kIsEager, typename T, typename Weight, int kSize>
__global__ void __launch_bounds__(1024)
    LayerNormKernel(const LayerRows<T, Weight, kSize> task) {
  using Own = OwnPacks<!kIsEager>;
  using Values = HeldPack<T, kSize>;
  using Weights = HeldPack<Weight, kSize>;
  struct Affine {
    Weights weights;
    Weights biases;
  };
  const Own own(task.rows.count, task.packs);
  const Offsets<3> offsets = task.rows.At(RowIndex());
  const auto input = task.input + offsets[0];
  const auto normed = task.normed + offsets[1];
  const auto out = task.out + offsets[2];
  const auto width = static_cast<float>(task.packs * kSize);
  const bool adds = kIsEager && task.adds;
  const bool streams = kIsEager && task.streams;
  const auto load_addend = [&](int64_t pack) {
    return Values::LoadIf(adds, input.Address(pack));
  };
  const auto load_affine = [&](int64_t pack) {
    return Affine{task.weight.HoldOr(pack, 1), task.bias.HoldOr(pack, 0)};
  };
  if (kIsEager && blockIdx.x < kEarlyBlocks) {
    own.Prefetch(input);
    if (adds) own.Prefetch(normed);
    own.PrefetchShared(task.weight);
    own.PrefetchShared(task.bias);
  }
  AwaitEarlierKernels();

  Values kept[Own::kKept];
  Values addends[Own::kKept];
  Affine kept_affine[Own::kKept] = {};
  own.ForEachKept([&](int slot, int pack) {
    kept[slot] = normed.Hold(pack);
    addends[slot] = load_addend(pack);
    if constexpr (kIsEager) kept_affine[slot] = load_affine(pack);
  });
  typename Own::Sum sum;
  const auto take_in = [&](int slot, int64_t pack, Values x,
                           const Values& addend) {
    if (adds) {
      x = Values(Combine(x.pack(), addend.pack(), Plus()));
      normed.Store(pack, x.pack(), streams);
    }
#pragma unroll
    for (int i = 0; i < kSize; ++i) sum[slot] += x[i];
    return x;
  };
  own.ForEachKept([&](int slot, int pack) {
    kept[slot] = take_in(slot, pack, kept[slot], addends[slot]);
  });
  own.ForEachOther([&](int64_t pack) {
    take_in(0, pack, normed.Hold(pack), load_addend(pack));
  });
  const float mean = sum.Total() / width;

  typename Own::Sum squares;
  const auto add_squares = [&](int slot, const Values& x) {
#pragma unroll
    for (int i = 0; i < kSize; ++i)
      squares[slot] += (x[i] - mean) * (x[i] - mean);
  };
  own.ForEachKept([&](int slot, int) { add_squares(slot, kept[slot]); });
  own.ForEachOther([&](int64_t pack) { add_squares(0, normed.Hold(pack)); });
  const float scale = rsqrtf(__fdividef(squares.Total(), width) + task.eps);

  const auto finish = [&](int64_t pack, const Values& x, const Affine& affine) {
    out.Store(pack, PackOf<T, kSize>([&](int i) {
                return (x[i] - mean) * scale * affine.weights[i] +
                       affine.biases[i];
              }),
              streams);
  };
  own.ForEachKept([&](int slot, int pack) {
    finish(pack, kept[slot], kIsEager ? kept_affine[slot] : load_affine(pack));
  });
  own.ForEachOther([&](int64_t pack) {
    finish(pack, normed.Hold(pack), load_affine(pack));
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
        args.residual.has_value(),
        Numel(args.out) * int64_t{sizeof(T)} >= kStreamedBytes};
    const auto launch = [&](auto is_eager) {
      Launch<LayerNormKernel<is_eager, T, Weight, kSize>>(
          context,
          OwnPacks<!is_eager>::Teams(task.rows.count, task.packs)
              .Writing({&args.out, task.adds ? &normed : nullptr}),
          task);
    };
    if constexpr (kSize > 1) {
      if (!task.adds &&
          SuitsCoarseThreads(context, task.rows.count, task.packs))
        return launch(std::false_type());
    }
    launch(std::true_type());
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
