// Chooses the tiles of the int8 product on Hopper.

#include "core/views.h"
#include "native/nvidia/ops/quantized/sm90.h"
#include "native/nvidia/ops/quantized/sm90_kernel.cuh"
#include "native/nvidia/tensor_map.h"

namespace infini::ops::nvidia::sm90 {

namespace {

using int8::kDepth;
using int8::kRows;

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

bool IsMappable(const Tensor& lines) {
  return lines.size(0) < 1 << 30 &&
         (lines.size(0) == 1 ||
          InRange(lines.stride(0) - 1, kLargestMapStride - 1));
}

int64_t TileCount(const Tensor& out, int width, int cluster) {
  return CeilDiv(Extent(out, 0), cluster * kRows) * cluster *
         CeilDiv(Extent(out, 1), width);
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
  const int resident = cuda::MultiprocessorCount(context) / kCluster * kCluster;
  cuda::Launch<int8::ScaledProductKernel<T, kColumns, kCluster>>(
      context,
      {Min<int64_t>(TileCount(args.out, kColumns, kCluster), resident),
       int8::kThreads,
       sizeof(typename int8::Block<T, kColumns, kCluster>::Shared)},
      task);
}

template <typename T>
void LaunchBestTiles(const Context& context, const CutlassScaledMmArgs& args) {
  const int multiprocessors = cuda::MultiprocessorCount(context);
  const int64_t rows = Extent(args.out, 0);
  // Narrow tiles read the rows more often. With many, the L2 cache falls
  // behind.
  if (TileCount(args.out, 64, 1) <= multiprocessors / (rows > 64 ? 2 : 1))
    return LaunchTiles<T, 64, 1>(context, args);
  if (rows <= kRows) return LaunchTiles<T, 128, 1>(context, args);
  // Beside its own columns, a tile takes the time of about 48.
  const auto time = [&](int width) {
    return CeilDiv(TileCount(args.out, width, 2), multiprocessors) *
           (width + 48);
  };
  if (time(128) < time(256)) return LaunchTiles<T, 128, 2>(context, args);
  LaunchTiles<T, 256, 2>(context, args);
}

}  // namespace

bool TryScaledProduct(const Context& context, const CutlassScaledMmArgs& args) {
  bool takes = IsMappable(args.a) && IsMappable(args.b.T()) &&
               TileCount(args.out, 64, 2) < 1 << 30;
  VisitType(FloatTypes{}, args.out.dtype(), [&](auto type) {
    using T = decltype(type);
    takes &= cuda::HasPackedRows<cuda::kFullPack<T>, T>(args.out);
    if (takes) LaunchBestTiles<T>(context, args);
  });
  return takes;
}

}  // namespace infini::ops::nvidia::sm90
