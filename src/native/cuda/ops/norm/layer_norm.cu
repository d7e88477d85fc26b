// A team of threads for each row. A row is read three times, the last two from
// the cache: a variance from the mean square would cancel. Bound by memory.

#include "core/views.h"
#include "infini/ops/operators/layer_norm.h"
#include "native/cuda/device/reduce.cuh"
#include "native/cuda/device/row.cuh"
#include "native/cuda/launch.cuh"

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
  // Teams past the last row stay for the reductions, with nothing to do.
  const int64_t packs = RowIndex() < task.rows.count ? task.packs : 0;
  const Offsets<3> offsets = task.rows.At(RowIndex());
  const auto input = task.input + offsets[0];
  const auto normed = task.normed + offsets[1];
  const auto out = task.out + offsets[2];
  const auto width = static_cast<float>(task.packs * kSize);
  AwaitEarlierKernels();

  float sum = 0;
  for (int64_t pack = threadIdx.x; pack < packs; pack += blockDim.x) {
    Pack<T, kSize> x = normed.Load(pack);
    if (task.adds) {
      x = Combine(x, input.Load(pack), Plus());
      normed.Store(pack, x);
    }
#pragma unroll
    for (int i = 0; i < kSize; ++i) sum += x[i];
  }
  const float mean = ReduceTeam(sum, Plus()) / width;

  float squares = 0;
  for (int64_t pack = threadIdx.x; pack < packs; pack += blockDim.x) {
    const Pack<T, kSize> x = normed.Load(pack);
#pragma unroll
    for (int i = 0; i < kSize; ++i) squares += (x[i] - mean) * (x[i] - mean);
  }
  const float scale = rsqrtf(ReduceTeam(squares, Plus()) / width + task.eps);

  using Weights = Pack<Weight, kSize>;
  for (int64_t pack = threadIdx.x; pack < packs; pack += blockDim.x) {
    Pack<T, kSize> x = normed.Load(pack);
    const bool weighs = task.weight.data != nullptr;
    const Weights weights = weighs ? task.weight.Load(pack) : Weights{};
    const Weights biases = task.bias.data ? task.bias.Load(pack) : Weights{};
#pragma unroll
    for (int i = 0; i < kSize; ++i)
      x.Set(i, (x[i] - mean) * scale * (weighs ? weights[i] : 1) + biases[i]);
    out.Store(pack, x);
  }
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
        TeamsFor(task.rows.count, CeilDiv(task.packs, 2))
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
