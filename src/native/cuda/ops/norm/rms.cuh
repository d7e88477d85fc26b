#ifndef INFINI_OPS_NATIVE_CUDA_OPS_NORM_RMS_CUH_
#define INFINI_OPS_NATIVE_CUDA_OPS_NORM_RMS_CUH_

// A team of threads for each row. Each thread keeps its first packs in
// registers, so all but very long rows are read once. Bound by memory. The
// team's size depends on the width alone, so a row's bits do not depend on its
// batch.

#include "core/views.h"
#include "native/cuda/device/reduce.cuh"
#include "native/cuda/device/row.cuh"
#include "native/cuda/launch.cuh"

namespace infini::ops::cuda {

inline constexpr int kKeptPacks = 2;

template <typename T, typename Weight, int kSize>
struct RmsRows {
  enum Operand { kInput, kResidual, kOut };

  LoopNest<3> rows;
  Row<T, kSize> input;
  Row<T, kSize> residual;
  Row<T, kSize> out;
  Row<Weight, kSize> weight;  // No data means ones.
  int64_t packs;
  float eps;
};

// With `kAdds`, the residual first takes in the input, and is what is normed.
template <bool kAdds, typename T, typename Weight, int kSize>
__global__ void __launch_bounds__(1024)
    RmsKernel(const RmsRows<T, Weight, kSize> task) {
  // Teams past the last row stay for the reduction, with nothing to do.
  const int64_t packs = RowIndex() < task.rows.count ? task.packs : 0;
  const Offsets<3> offsets = task.rows.At(RowIndex());
  const auto input = task.input + offsets[task.kInput];
  const auto residual = task.residual + offsets[task.kResidual];
  const auto out = task.out + offsets[task.kOut];

  float squares = 0;
  const auto load = [&](int64_t pack) {
    Pack<T, kSize> x = input.Load(pack);
    if constexpr (kAdds) {
      const Pack<T, kSize> y = residual.Load(pack);
#pragma unroll
      for (int i = 0; i < kSize; ++i) x.Set(i, x[i] + y[i]);
    }
    return x;
  };
  const auto take_in = [&](int64_t pack, const Pack<T, kSize>& x) {
    if constexpr (kAdds) residual.Store(pack, x);
#pragma unroll
    for (int i = 0; i < kSize; ++i) squares += x[i] * x[i];
  };
  const auto for_each_kept = [&](auto body) {
#pragma unroll
    for (int slot = 0; slot < kKeptPacks; ++slot) {
      const int pack = threadIdx.x + slot * blockDim.x;
      if (pack < packs) body(slot, pack);
    }
  };
  const int64_t first_unkept = threadIdx.x + kKeptPacks * blockDim.x;

  const bool weighs = !kAdds || task.weight.data != nullptr;
  const auto load_weight = [&](int64_t pack) {
    return weighs ? task.weight.Load(pack) : Pack<Weight, kSize>{};
  };

  // Every load of a row's first packs is in flight at once.
  Pack<T, kSize> kept[kKeptPacks];
  Pack<Weight, kSize> kept_weights[kKeptPacks];
  if (blockIdx.x < kEarlyBlocks) {
    for_each_kept([&](int, int pack) {
      PrefetchLine(input.Address(pack));
      if (kAdds) PrefetchLine(residual.Address(pack));
      if (weighs) PrefetchLine(task.weight.Address(pack));
    });
  }
  AwaitEarlierKernels();
  for_each_kept([&](int slot, int pack) { kept[slot] = load(pack); });
  for_each_kept(
      [&](int slot, int pack) { kept_weights[slot] = load_weight(pack); });
  for_each_kept([&](int slot, int pack) { take_in(pack, kept[slot]); });
#pragma unroll 1
  for (int64_t pack = first_unkept; pack < packs; pack += blockDim.x) {
    take_in(pack, load(pack));
  }

  const auto width = static_cast<float>(task.packs * kSize);
  const float scale = rsqrtf(ReduceTeam(squares, Plus()) / width + task.eps);
  const auto finish = [&](int64_t pack, Pack<T, kSize> x,
                          const Pack<Weight, kSize>& weight) {
#pragma unroll
    for (int i = 0; i < kSize; ++i)
      x.Set(i, x[i] * scale * (weighs ? weight[i] : 1));
    out.Store(pack, x);
  };
  for_each_kept([&](int slot, int pack) {
    finish(pack, kept[slot], kept_weights[slot]);
  });
#pragma unroll 1
  for (int64_t pack = first_unkept; pack < packs; pack += blockDim.x) {
    finish(pack, residual.Load(pack), load_weight(pack));
  }
}

// Without `kAdds`, `residual` must be `input`.
template <bool kAdds, typename T, typename Weight>
void NormalizeRows(const Context& context, const Tensor& input,
                   const Tensor& residual, const Tensor* weight, float eps,
                   const Tensor& out) {
  constexpr int kFull = kFullPack<T>;
  const bool packed = HasPackedRows<kFull, T>(input) &&
                      HasPackedRows<kFull, T>(residual) &&
                      HasPackedRows<kFull, T>(out) &&
                      (!weight || HasPackedRows<kFull, Weight>(*weight));
  VisitPackSize<kFull>(packed, [&](auto size) {
    constexpr int kSize = size;
    const RmsRows<T, Weight, kSize> task{
        RowsOf(input, residual, out),
        Row<T, kSize>::Of(input),
        Row<T, kSize>::Of(residual),
        Row<T, kSize>::Of(out),
        weight ? Row<Weight, kSize>::Of(*weight) : Row<Weight, kSize>{},
        Extent(input, -1) / kSize,
        eps};
    Launch<RmsKernel<kAdds, T, Weight, kSize>>(
        context, TeamsFor(task.rows.count, CeilDiv(task.packs, kKeptPacks)),
        task);
  });
}

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_NORM_RMS_CUH_
