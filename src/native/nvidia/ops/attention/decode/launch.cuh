#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_DECODE_LAUNCH_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_DECODE_LAUNCH_CUH_

#include "native/nvidia/ops/attention/decode/kernel.cuh"

namespace infini::ops::nvidia::decode {

// Of an SM's shared memory.
inline constexpr size_t kOverHalfOfHopper = 114 << 10;

// The ring's. About 64 KB in flight on an SM fills the memory's queues.
template <typename S>
int SlicesFor(const Attention& attention, const Sharing& sharing) {
  constexpr size_t kFixedBytes = sizeof(typename S::Shared);
  const bool is_doubled = sharing.kernel.blocks_at_once > 1;
  size_t bytes = (is_doubled ? 60 << 10 : 96 << 10) - kFixedBytes;
  // The longer the tiles, the less a block may run ahead of its neighbours.
  constexpr int kShortKeys = 400;
  constexpr int kLongKeys = 768;
  if (SharesLines(attention) && attention.max_keys > kShortKeys)
    bytes = Min<size_t>(bytes,
                        attention.max_keys > kLongKeys ? 48 << 10 : 56 << 10);
  return Clamp<int>(bytes / sizeof(typename S::Slice), kConsumers, kMostSlices);
}

template <typename S>
void LaunchBlocks(const Context& context, const Attention& attention,
                  const Sharing& sharing, cuda::WriteSet writes) {
  Plan plan{{},
            sharing,
            SlicesFor<S>(attention, sharing),
            attention.HasCacheInPiecesOf(16)};
  if constexpr (kHasHopperKernels) {
    if (UsesTma(GpuOf(context), attention))
      plan.maps =
          MapsOfCache(attention, S::kSliceKeys, S::Vectors::kStripBytes);
  }
  cuda::LaunchConfig config{
      sharing.blocks(), kThreads,
      sizeof(typename S::Shared) + plan.slices * sizeof(typename S::Slice),
      writes};
  if (sharing.is_spread && sharing.kernel.blocks_at_once == 1)
    config.shared_bytes = kOverHalfOfHopper;
  config.residency.carveout = cuda::Carveout::kSharedMemory;
  cuda::Launch<GqaKernel<S>>(context, config, attention, plan);
}

template <typename T, typename Cache>
void Attend(const Context& context, const Attention& attention,
            const Sharing& sharing, cuda::WriteSet writes) {
  cuda::VisitConstant<64, 80, 96, 128, 192, kMaxHeadSize>(
      sharing.kernel.channels, [&](auto channels) {
        LaunchBlocks<Shape<T, Cache, channels>>(context, attention, sharing,
                                                writes);
      });
}

}  // namespace infini::ops::nvidia::decode

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_DECODE_LAUNCH_CUH_
