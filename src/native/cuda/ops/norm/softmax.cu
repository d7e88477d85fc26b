// A team of threads for each row, in three passes: the maximum, the sum and
// the quotients. The later two find the row in the cache. Bound by memory.

#include "core/views.h"
#include "infini/ops/operators/softmax.h"
#include "native/cuda/device/reduce.cuh"
#include "native/cuda/device/row.cuh"
#include "native/cuda/launch.cuh"
#include "native/cuda/ops/elementwise/cast_tensor.h"

namespace infini::ops::cuda {

namespace {

template <typename T, int kSize>
__global__ void __launch_bounds__(1024)
    SoftmaxKernel(const LoopNest<2> rows, Row<T, kSize> input,
                  Row<T, kSize> out, int64_t packs) {
  AwaitEarlierKernels();
  using Wide = ComputeType<T>;
  if (RowIndex() >= rows.count) packs = 0;  // It stays for the reductions.
  const Offsets<2> offsets = rows.At(RowIndex());
  input = input + offsets[0];
  out = out + offsets[1];
  const auto for_each_pack = [&](auto body) {
#pragma unroll 2
    for (int64_t pack = threadIdx.x; pack < packs; pack += blockDim.x) {
      body(pack, input.Load(pack));
    }
  };

  Wide largest = -kInfinity;
  for_each_pack([&](int64_t /*pack*/, const Pack<T, kSize>& x) {
    for (int i = 0; i < kSize; ++i) largest = Max(largest, x[i]);
  });
  largest = ReduceTeam(largest, Larger());
  Wide total = 0;
  for_each_pack([&](int64_t /*pack*/, const Pack<T, kSize>& x) {
    for (int i = 0; i < kSize; ++i) total += exp(x[i] - largest);
  });
  const Wide scale = 1 / ReduceTeam(total, Plus());
  for_each_pack([&](int64_t pack, Pack<T, kSize> x) {
    for (int i = 0; i < kSize; ++i) x.Set(i, exp(x[i] - largest) * scale);
    out.Store(pack, x);
  });
}

template <typename T>
void SoftmaxRows(const Context& context, const Tensor& input,
                 const Tensor& out) {
  constexpr int kFull = kFullPack<T>;
  const bool packed =
      HasPackedRows<kFull, T>(input) && HasPackedRows<kFull, T>(out);
  VisitPackSize<kFull>(packed, [&](auto size) {
    constexpr int kSize = size;
    const LoopNest<2> rows = RowsOf(input, out);
    const int64_t packs = Extent(out, -1) / kSize;
    Launch<SoftmaxKernel<T, kSize>>(
        context, TeamsFor(rows.count, CeilDiv(packs, 4)), rows,
        Row<T, kSize>::Of(input), Row<T, kSize>::Of(out), packs);
  });
}

}  // namespace

void Softmax(const Context& context, const SoftmaxArgs& args) {
  const bool converts = args.input.dtype() != args.out.dtype();
  if (converts) CastTensor(context, args.input, args.out);
  VisitType(FloatAndDoubleTypes{}, args.out.dtype(), [&](auto type) {
    SoftmaxRows<decltype(type)>(
        context, MoveToBack(converts ? args.out : args.input, args.dim),
        MoveToBack(args.out, args.dim));
  });
}

}  // namespace infini::ops::cuda
