// With `max_norm`, a warp for each index first limits that row. Warps that
// name the same row race for its flag, and only the winner scales it.

#include "core/views.h"
#include "infini/ops/operators/embedding.h"
#include "native/cuda/device/pack.cuh"
#include "native/cuda/device/reduce.cuh"
#include "native/cuda/launch.cuh"
#include "native/cuda/ops/indexing/gather.h"
#include "native/cuda/scratch.h"
#include "ops/indexing/row_norm.h"

namespace infini::ops::cuda {

namespace {

template <typename T>
struct Table {
  T* data;
  int64_t rows;
  int64_t width;
  int64_t row_stride;
  int64_t column_stride;
};

using FloatNorm = BasicRowNorm<float>;

template <typename T>
__device__ float Fold(const Table<T>& table, const T* row, FloatNorm norm,
                      float unit) {
  const auto merge = [&](float a, float b) { return norm.Merge(a, b); };
  float merged = norm.Identity();
  for (int64_t i = threadIdx.x; i < table.width; i += kWarpSize) {
    merged =
        merge(merged, norm.Term(Widen(row[i * table.column_stride]) / unit));
  }
  return ReduceLanes(merged, kWarpSize, merge);
}

template <typename T>
__global__ void LimitNormsKernel(const LoopNest<1> nest, IndexVector indices,
                                 Table<T> table, FloatNorm norm,
                                 unsigned* claimed) {
  AwaitEarlierKernels();
  if (RowIndex() >= nest.count) return;
  const int64_t index = indices.AtOffset(nest.At(RowIndex())[0]);
  if (!InRange(index, table.rows)) return;
  const int won = threadIdx.x == 0 && atomicExch(claimed + index, 1) == 0;
  if (ReduceLanes(won, kWarpSize, Plus()) == 0) return;

  T* const row = table.data + index * table.row_stride;
  // In units of the element with the largest term, no power overflows.
  const float extreme =
      Fold(table, row, {norm.p > 0 ? kInfinity : -kInfinity, 0}, 1);
  const float unit =
      norm.p != 0 && extreme > 0 && extreme < kInfinity ? extreme : 1;
  const float scale = norm.Scale(Fold(table, row, norm, unit), unit);
  for (int64_t i = threadIdx.x; i < table.width && scale != 1; i += kWarpSize) {
    T& element = row[i * table.column_stride];
    element = Narrow<T>(Widen(element) * scale);
  }
}

void LimitNorms(const Context& context, const Tensor& input,
                const Tensor& weight, const FloatNorm& norm) {
  Scratch scratch(context);
  auto* const claimed = scratch.Take<unsigned>(weight.size(0));
  CheckStatus(cudaMemsetAsync(claimed, 0, weight.size(0) * sizeof(unsigned),
                              static_cast<cudaStream_t>(context.stream)),
              "clearing scratch memory");
  VisitType(FloatTypes{}, weight.dtype(), [&](auto type) {
    using T = decltype(type);
    const Table<T> table{weight.data<T>(), Extent(weight, 0), Extent(weight, 1),
                         weight.stride(0), weight.stride(1)};
    Launch<LimitNormsKernel<T>>(context, TeamsFor(Numel(input), kWarpSize),
                                ElementsOf(input), IndexVector(input), table,
                                norm, claimed);
  });
}

}  // namespace

void Embedding(const Context& context, const EmbeddingArgs& args) {
  if (args.max_norm && args.weight.numel() > 0) {
    LimitNorms(context, args.input, args.weight,
               {static_cast<float>(args.norm_type),
                static_cast<float>(*args.max_norm)});
  }
  RunGather(context, {args.weight, 0, args.input, args.out});
}

}  // namespace infini::ops::cuda
