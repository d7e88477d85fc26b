// Launches the int8 product on Hopper.

#include "core/views.h"
#include "native/nvidia/ops/quantized/kernels.h"
#include "native/nvidia/ops/quantized/sm90_kernel.cuh"
#include "native/nvidia/tensor_map.h"

namespace infini::ops::nvidia::sm90 {

namespace {

using int8::kDepth;
using int8::kRows;
static_assert(kRows == kHopperTileRows);

// Rows of `a`, or columns of `b`, with each two bytes as an element.
CUtensorMap MapOf(const Tensor& lines, int box) {
  const int64_t stride =
      (lines.size(0) > 1 ? lines.stride(0) : Extent(lines, 1)) / 2;
  return MapOfHalves(lines.data(),
                     {{static_cast<int>(lines.size(1) / 2), 1, kDepth / 2},
                      {static_cast<int>(lines.size(0)), stride, box},
                      {1, 8, 1},
                      {1, 8, 1}});
}

template <typename T, int kColumns, int kCluster>
void LaunchTiles(const Context& context, const CutlassScaledMmArgs& args) {
  const auto rows = static_cast<int>(args.out.size(0));
  const int8::Task task{MapOf(args.a, Min(rows, kRows)),
                        MapOf(args.b.T(), kColumns / kCluster),
                        shared::Scaling(args),
                        args.out.data(),
                        args.out.stride(0),
                        rows,
                        static_cast<int>(args.out.size(1)),
                        static_cast<int>(CeilDiv(args.a.size(1), kDepth))};
  const int resident =
      Max(cuda::MultiprocessorCount(context) / kCluster, 1) * kCluster;
  cuda::Launch<int8::ScaledProductKernel<T, kColumns, kCluster>>(
      context,
      {Min<int64_t>(HopperTileCount(args.out, kColumns, kCluster), resident),
       int8::kThreads,
       sizeof(typename int8::Block<T, kColumns, kCluster>::Shared)},
      task);
}

}  // namespace

void MultiplyScaled(const Context& context, const CutlassScaledMmArgs& args,
                    ScaledKernel kernel) {
  VisitType(FloatTypes{}, args.out.dtype(), [&](auto type) {
    using T = decltype(type);
    switch (kernel) {
      case ScaledKernel::kHopper64:
        return LaunchTiles<T, 64, 1>(context, args);
      case ScaledKernel::kHopper128:
        return LaunchTiles<T, 128, 1>(context, args);
      case ScaledKernel::kHopper128Paired:
        return LaunchTiles<T, 128, 2>(context, args);
      default:
        return LaunchTiles<T, 256, 2>(context, args);
    }
  });
}

}  // namespace infini::ops::nvidia::sm90
