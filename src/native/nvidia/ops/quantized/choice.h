// Which kernel serves an int8 product.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_CHOICE_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_CHOICE_H_

#include <cstdint>

#include "core/host_device.h"
#include "core/views.h"
#include "infini/ops/operators/cutlass_scaled_mm.h"
#include "native/nvidia/gpu.h"

namespace infini::ops::nvidia {

enum class ScaledKernel : uint8_t {
  kWidened,  // Through float32, for any layout.
  kSquares,  // sm_80's large tiles.
  // By the rows of a tile.
  kThin16,
  kThin32,
  // By the columns of a tile. Paired blocks are a cluster, and multicast them.
  kHopper64,
  kHopper128,
  kHopper128Paired,
  kHopper256Paired,
};

inline constexpr int kHopperTileRows = 128;

inline int64_t HopperTileCount(const Tensor& out, int width, int cluster) {
  return CeilDiv(Extent(out, 0), cluster * kHopperTileRows) * cluster *
         CeilDiv(Extent(out, 1), width);
}

ScaledKernel ChooseScaledKernel(Gpu gpu, const CutlassScaledMmArgs& args);

const char* NameOf(ScaledKernel kernel);

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_CHOICE_H_
