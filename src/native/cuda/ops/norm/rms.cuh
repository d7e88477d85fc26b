#ifndef INFINI_OPS_NATIVE_CUDA_OPS_NORM_RMS_CUH_
#define INFINI_OPS_NATIVE_CUDA_OPS_NORM_RMS_CUH_

// A team of threads for each row. Bound by memory.

#include "core/views.h"
#include "native/cuda/device/row.cuh"
#include "native/cuda/ops/norm/own_packs.cuh"

namespace infini::ops::cuda {

template <typename T, typename Weight, int kSize>
struct RmsRows {
  enum Operand { kInput, kResidual, kOut };

  LoopNest<3> rows;
  Row<T, kSize> input;
  Row<T, kSize> residual;
  Row<T, kSize> out;
  Row<Weight, kSize> weight;  // No data means ones.
  int64_t packs;
  float inverse_width;
  float eps;
  float weight_offset;
  bool relays;
};

enum class Access {
  // Loads the weights only after the reduction, which spares registers.
  kLazy,
  // The same with coarse threads.
  kCoarse,
  // Spends registers to have all of a row's loads in flight at once, and
  // prefetches them while the kernel before still runs.
  kEager,
  // The same loads with no prefetch, and stores that leave the cache first.
  kStreamed,
};

template <Access kAccess>
inline constexpr std::integral_constant<Access, kAccess> kAs;

// With `kAdds`, the residual first takes in the input, and is what is normed.
template <bool kAdds, Access kAccess, typename T, typename Weight, int kSize>
__global__ void __launch_bounds__(1024)
    RmsKernel(const RmsRows<T, Weight, kSize> task) {
  constexpr bool kStreams = kAccess == Access::kStreamed;
  constexpr bool kIsEager = kAccess == Access::kEager || kStreams;
  using Own = OwnPacks<kAccess == Access::kCoarse>;
  using Values = Pack<T, kSize>;
  using Weights = Pack<Weight, kSize>;
  const Own own(task.rows.count, task.packs);
  const Offsets<3> offsets = task.rows.At(RowIndex());
  const auto input = task.input + offsets[task.kInput];
  const auto residual = task.residual + offsets[task.kResidual];
  const auto out = task.out + offsets[task.kOut];
  const bool weighs = !kAdds || task.weight.data != nullptr;
  const auto load_weights = [&](int64_t pack) {
    return weighs ? task.weight.Load(pack) : Weights{};
  };
  if constexpr (kAccess == Access::kEager) {
    if (task.relays) AllowNextGrid();
    own.Prefetch(input);
    if (kAdds) own.Prefetch(residual);
    own.PrefetchShared(task.weight);
  }
  AwaitEarlierKernels();

  Values kept[Own::kKept];
  Values addends[Own::kKept];
  Weights kept_weights[Own::kKept] = {};
  own.ForEachKept([&](int slot, int pack) {
    kept[slot] = input.Load(pack);
    if constexpr (kAdds) addends[slot] = residual.Load(pack);
    if constexpr (kIsEager) kept_weights[slot] = load_weights(pack);
  });
  typename Own::Sum squares;
  const auto take_in = [&](int slot, int64_t pack, Values x,
                           const Values& addend) {
    if constexpr (kAdds) x = Combine(x, addend, Plus());
#pragma unroll
    for (int i = 0; i < kSize; ++i) squares[slot] += x[i] * x[i];
    if constexpr (kAdds) residual.Store(pack, x, kStreams);
    return x;
  };
  own.ForEachKept([&](int slot, int pack) {
    kept[slot] = take_in(slot, pack, kept[slot], addends[slot]);
  });
  own.ForEachOther([&](int64_t pack) {
    take_in(0, pack, input.Load(pack), residual.Load(pack));
  });

  const float scale = rsqrtf(squares.Total() * task.inverse_width + task.eps);
  const auto finish = [&](int64_t pack, Values x, const Weights& weights) {
#pragma unroll
    for (int i = 0; i < kSize; ++i)
      x.Set(i, x[i] * scale * (weighs ? weights[i] + task.weight_offset : 1));
    out.Store(pack, x, kStreams);
  };
  own.ForEachKept([&](int slot, int pack) {
    finish(pack, kept[slot],
           kIsEager ? kept_weights[slot] : load_weights(pack));
  });
  own.ForEachOther([&](int64_t pack) {
    finish(pack, residual.Load(pack), load_weights(pack));
  });
}

// Without `kAdds`, `residual` must be `input`.
template <bool kAdds, typename T, typename Weight>
void NormalizeRows(const Context& context, const Tensor& input,
                   const Tensor& residual, const Tensor* weight,
                   float weight_offset, float eps, const Tensor& out) {
  constexpr int kFull = kFullPack<T>;
  const bool packed = HasPackedRows<kFull, T>(input) &&
                      HasPackedRows<kFull, T>(residual) &&
                      HasPackedRows<kFull, T>(out) &&
                      (!weight || HasPackedRows<kFull, Weight>(*weight));
  // A product of so few is bound by its weight, which can load meanwhile.
  const bool has_few_rows = Numel(input) <= 16 * Extent(input, -1);
  VisitPackSize<kFull>(packed, [&](auto size) {
    constexpr int kSize = size;
    const RmsRows<T, Weight, kSize> task{
        RowsOf(input, residual, out),
        Row<T, kSize>::Of(input),
        Row<T, kSize>::Of(residual),
        Row<T, kSize>::Of(out),
        weight ? Row<Weight, kSize>::Of(*weight) : Row<Weight, kSize>{},
        Extent(input, -1) / kSize,
        1 / static_cast<float>(input.size(-1)),
        eps,
        weight_offset,
        has_few_rows && MayRelay(context)};
    const auto launch = [&](auto access) {
      Launch<RmsKernel<kAdds, access, T, Weight, kSize>>(
          context,
          OwnPacks<access == Access::kCoarse>::Teams(task.rows.count,
                                                     task.packs)
              .Writing({&out, kAdds ? &residual : nullptr})
              .Relaying(task.relays),
          task);
    };
    if constexpr (kSize == 1) {
      launch(kAs<Access::kLazy>);
    } else if constexpr (kAdds) {
      // Memory hides what the eager loads cost in occupancy.
      if (Numel(out) * int64_t{sizeof(T)} >= kStreamedBytes)
        return launch(kAs<Access::kStreamed>);
      launch(kAs<Access::kEager>);
    } else {
      const LaunchConfig fine = OwnPacks<>::Teams(task.rows.count, task.packs);
      if (fine.blocks <= 2 * MultiprocessorCount(context))
        return launch(kAs<Access::kEager>);
      // Small teams with no idle threads already reach the speed of memory.
      const bool is_full = fine.threads.x <= 256 &&
                           task.packs == fine.threads.x * OwnPacks<>::kKept;
      if (!is_full && SuitsCoarseThreads(context, task.rows.count, task.packs))
        return launch(kAs<Access::kCoarse>);
      launch(kAs<Access::kLazy>);
    }
  });
}

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_NORM_RMS_CUH_
