#include "native/nvidia/ops/quantized/choice.h"

#include "native/cuda/packed_rows.h"
#include "native/nvidia/tensor_map.h"

namespace infini::ops::nvidia {

namespace {

constexpr int64_t kLargestCount = 1 << 30;
// Deeper sums could overflow.
constexpr int64_t kMostDepth = INT32_MAX / (128 * 128);

bool HasChunks(const Tensor& tensor) {
  return cuda::HasPackedRows(tensor,
                             static_cast<int>(16 / tensor.element_size()), 16);
}

// `lines` are the rows of `a`, or the columns of `b`.
bool TmaCanLoad(const Tensor& lines) {
  return lines.size(0) < kLargestCount &&
         (lines.size(0) == 1 ||
          InRange(lines.stride(0) - 1, kLargestMapStride - 1));
}

ScaledKernel ChooseHopperTiles(int64_t multiprocessors, const Tensor& out) {
  const int64_t rows = Extent(out, 0);
  // Narrow tiles read the rows more often. With many, the L2 cache falls
  // behind.
  if (HopperTileCount(out, 64, 1) <= multiprocessors / (rows > 64 ? 2 : 1))
    return ScaledKernel::kHopper64;
  if (rows <= kHopperTileRows) return ScaledKernel::kHopper128;
  // Beside its own columns, a tile takes the time of about 48.
  const auto time = [&](int width) {
    return CeilDiv(HopperTileCount(out, width, 2), multiprocessors) *
           (width + 48);
  };
  return time(128) < time(256) ? ScaledKernel::kHopper128Paired
                               : ScaledKernel::kHopper256Paired;
}

}  // namespace

ScaledKernel ChooseScaledKernel(Gpu gpu, const CutlassScaledMmArgs& args) {
  const Tensor weight = args.b.T();
  if (!HasChunks(args.a) || !HasChunks(weight) ||
      !InRange(Extent(args.a, 1) - 1, kMostDepth))
    return ScaledKernel::kWidened;
  const int64_t rows = Extent(args.out, 0);
  const int64_t columns = Extent(args.out, 1);
  const int64_t multiprocessors = gpu.multiprocessors;
  // Else the thin kernel's small tiles keep more multiprocessors busy.
  const bool is_large = rows > 16 && rows * columns > 512 * multiprocessors;
  if (is_large && gpu.runs_hopper_kernels && TmaCanLoad(args.a) &&
      TmaCanLoad(weight) && HasChunks(args.out) &&
      HopperTileCount(args.out, 64, 2) < kLargestCount)
    return ChooseHopperTiles(multiprocessors, args.out);
  const bool is_one_wave =
      CeilDiv(rows, 32) * CeilDiv(columns, 32) <= 2 * multiprocessors;
  if ((rows > 32 && !is_one_wave) || columns >= kLargestCount)
    return ScaledKernel::kSquares;
  return rows <= 16 ? ScaledKernel::kThin16 : ScaledKernel::kThin32;
}

const char* NameOf(ScaledKernel kernel) {
  constexpr const char* kNames[] = {"int8 product, through float32",
                                    "int8 product, sm_80",
                                    "int8 product, thin 16x16",
                                    "int8 product, thin 32x32",
                                    "int8 product, Hopper 128x64",
                                    "int8 product, Hopper 128x128",
                                    "int8 product, Hopper 128x128 in pairs",
                                    "int8 product, Hopper 128x256 in pairs"};
  return kNames[static_cast<int>(kernel)];
}

}  // namespace infini::ops::nvidia
