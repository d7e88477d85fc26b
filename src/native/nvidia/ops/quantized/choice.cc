#include "native/nvidia/ops/quantized/choice.h"

#include "native/cuda/packed_rows.h"
#include "native/nvidia/ops/quantized/scaling.h"
#include "native/nvidia/product/schedulers.h"
#include "native/nvidia/tensor_map.h"

namespace infini::ops::nvidia {

namespace {

// Deeper sums could overflow.
constexpr int64_t kMostDepth = INT32_MAX / (128 * 128);

bool HasChunks(const Tensor& tensor) {
  return cuda::HasPackedRows(tensor, 16, 16);
}

int64_t TileCount(const Factors& factors, int tokens, int outputs) {
  return CeilDiv(factors.tokens(), tokens) *
         CeilDiv(factors.outputs(), outputs);
}

ScaledChoice ChooseForHopper(int multiprocessors, const Factors& factors) {
  if (factors.tokens() <= sm90::kMostSplitTokens)
    return {ScaledKernel::kHopperSplit,
            sm90::PlanSplit(multiprocessors, factors)};
  // Beside its own tokens, a tile takes the time of about 48.
  const auto time = [&](int tokens) {
    return CeilDiv(TileCount(factors, tokens, 2 * sm90::kMostRows),
                   Max(multiprocessors / 2, 1)) *
           (tokens + 48);
  };
  return {time(128) < time(256) ? ScaledKernel::kHopper128
                                : ScaledKernel::kHopper256};
}

}  // namespace

ScaledChoice ChooseScaledKernel(Gpu gpu, const CutlassScaledMmArgs& args) {
  const Tensor weight = args.b.T();
  const Factors factors{args.a, weight};
  if (args.a.dtype() != DataType::kInt8 || !Scaling::Takes(Lower(args)) ||
      !HasChunks(args.a) || !HasChunks(weight) ||
      !InRange(factors.depth() - 1, kMostDepth))
    return {ScaledKernel::kWidened};
  if (!factors.has_int_extents() ||
      TileCount(factors, 32, 32) >= kLargestExtent)
    return {ScaledKernel::kSquares};
  const int64_t tokens = factors.tokens();
  const int64_t multiprocessors = gpu.multiprocessors;
  // Else the thin kernel's small tiles keep more multiprocessors busy.
  const bool is_large =
      tokens > 16 && tokens * factors.outputs() > 512 * multiprocessors;
  if (is_large && gpu.runs_hopper_kernels && CanMap(args.a) && CanMap(weight) &&
      CanMap(args.out))
    return ChooseForHopper(gpu.multiprocessors, factors);
  if (tokens > 32 && TileCount(factors, 32, 32) > 2 * multiprocessors)
    return {ScaledKernel::kSquares};
  return {tokens <= 16 ? ScaledKernel::kThin16 : ScaledKernel::kThin32};
}

const char* NameOf(ScaledKernel kernel) {
  constexpr const char* kNames[] = {"8-bit product, through float32",
                                    "int8 product, sm_80",
                                    "int8 product, thin 16x16",
                                    "int8 product, thin 32x32",
                                    "int8 product, Hopper split-K",
                                    "int8 product, Hopper 128x128 in pairs",
                                    "int8 product, Hopper 256x128 in pairs"};
  return kNames[static_cast<int>(kernel)];
}

}  // namespace infini::ops::nvidia
