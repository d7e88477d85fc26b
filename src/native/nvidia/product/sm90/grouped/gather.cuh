// The producers' copies of a tile's tokens, which lie anywhere. TMA takes only
// boxes, so these go by `cp.async`, into the same swizzled rows.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_GROUPED_GATHER_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_GROUPED_GATHER_CUH_

#include "native/nvidia/product/grouped_scheduler.h"
#include "native/nvidia/product/route_rows.h"
#include "native/nvidia/ptx/pinned.cuh"
#include "native/nvidia/tensor_map.h"

namespace infini::ops::nvidia::sm90 {

// One thread's part: a chunk of each of some rows. It has no branch, since a
// warp that issues too slowly starves the tensor cores.
template <int kRoutes, int kStrips, int kWarps>
class Gather {
 public:
  // `thread` counts among those that gather.
  __device__ Gather(const RouteRows& input, const RouteTiles& routes,
                    const GroupedTile& tile, unsigned thread)
      : from_(input.data + thread % kRowChunks),
        chunks_left_(input.chunks - thread % kRowChunks),
        rows_left_(tile.routes - thread / kRowChunks) {
#pragma unroll
    for (int i = 0; i < kOwnRows; ++i) {
      const int row = i * kRowsAtOnce + thread / kRowChunks;
      offsets_[i] =
          input.OffsetOf(routes.sorted[tile.first + Min(row, tile.routes - 1)]);
      if (i < 2)
        to_[i] = row * kSwizzledBytes +
                 (thread ^ row) % kRowChunks * RouteRows::kChunkBytes;
    }
  }

  // Past the depth it copies zeros. Rows past the tile's stay stale, as their
  // sums are never stored.
  __device__ void Start(const char* strips, int slice) const {
    const int first = slice * kStrips * kRowChunks;
    const auto* const from = ptx::PinnedGlobal(from_ + first);
#pragma unroll
    for (int i = 0; i < kOwnRows; ++i) {
      // The swizzle repeats after two of the thread's rows.
      const uint32_t to = ptx::SharedAddress(strips) + to_[i % 2] +
                          i / 2 * 2 * kRowsAtOnce * kSwizzledBytes;
      const auto* const row = ptx::PinnedGlobal(from + offsets_[i]);
#pragma unroll
      for (int strip = 0; strip < kStrips; ++strip) {
        ptx::CopyOrClear16If(i * kRowsAtOnce < rows_left_,
                             to + strip * kRoutes * kSwizzledBytes,
                             row + strip * kRowChunks,
                             first + strip * kRowChunks < chunks_left_);
      }
    }
  }

 private:
  static constexpr int kRowChunks = kSwizzledBytes / RouteRows::kChunkBytes;
  static constexpr int kRowsAtOnce = 32 * kWarps / kRowChunks;
  static constexpr int kOwnRows = CeilDiv(kRoutes, kRowsAtOnce);

  const RouteRows::Bytes* const from_;
  const int chunks_left_;  // From the thread's on.
  const int rows_left_;    // The same.
  uint32_t to_[2];
  uint32_t offsets_[kOwnRows];
};

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_GROUPED_GATHER_CUH_
