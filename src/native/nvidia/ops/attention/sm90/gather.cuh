// Loads keys or values for wgmma from any cache: pages of any size, and float8.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_GATHER_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_GATHER_CUH_

#include <numeric>

#include "native/nvidia/ops/attention/cache_maps.h"
#include "native/nvidia/ops/attention/head_start.cuh"
#include "native/nvidia/ops/attention/sm90/warp_rows.cuh"
#include "native/nvidia/ops/attention/tile.cuh"
#include "native/nvidia/ptx/tma.cuh"
#include "native/nvidia/tile/ring.cuh"

namespace infini::ops::nvidia::sm90 {

// One of `kWarps` that fill a ring with keys or values. All their lanes arrive
// at its full barriers. If there are maps, TMA takes the stages that need no
// zeros. The others are finished `kLag` stages after their copies start.
template <typename T, typename Buffer, int kStages, int kWarps, int kLag>
class Gatherer {
 public:
  __device__ Gatherer(const Attention& attention, const CacheMaps& maps,
                      bool of_values, bool is_read_once, Buffer* buffers,
                      Ring<kStages>& ring)
      : attention_(attention),
        maps_(maps),
        of_values_(of_values),
        is_read_once_(is_read_once),
        buffers_(buffers),
        ring_(ring),
        cursor_(ring) {}

  // Starts loading all the tile's keys. Pages are looked up a stage ahead.
  __device__ void Load(const Tile& tile, const Pass& pass) {
    const int begin = ptx::Uniform(tile.keys.begin);
    const int end = ptx::Uniform(tile.keys.end);
    KeyPlace next[kBatches];
    const auto locate = [&](int first_key) {
      tile.Locate(attention_,
                  first_key + FirstRow(0) + threadIdx.x % kBatchRows,
                  kBatchRows, next);
    };
    locate(begin);
    AwaitData(pass);
#pragma unroll 1
    for (int first = begin; first < end; first += kKeys) {
      KeyPlace places[kBatches];
      memcpy(places, next, sizeof(places));
      locate(first + kKeys);
      const bool is_boxed = HasBoxesAt(tile, first);
      ptx::Barrier& full = cursor_.AwaitEmpty();
      is_boxed ? StartBoxes(tile, places, full) : StartRows(tile, places);
      cursor_.Advance();
      if (is_boxed) continue;
      // The next tile may not come until the readers have had these stages.
      const bool is_last =
          first + kKeys >= end || HasBoxesAt(tile, first + kKeys);
#pragma unroll 1
      for (++unfinished_; unfinished_ > (is_last ? 0 : kLag);) FinishOldest();
    }
  }

 private:
  static constexpr int kKeys = Buffer::kStripBytes / kSwizzledBytes;
  static constexpr int kWarpRows = kKeys / kWarps;
  static constexpr int kBatchRows = std::gcd(kWarpRows, 32);
  static constexpr int kBatches = kWarpRows / kBatchRows;

  static __device__ int FirstRow(int batch) {
    return threadIdx.x / 32 % kWarps * kWarpRows + batch * kBatchRows;
  }

  __device__ WarpRows<Buffer, kBatchRows> RowsOf(int stage, int batch) const {
    return {buffers_[stage], FirstRow(batch)};
  }

  __device__ bool HasBoxesAt(const Tile& tile, int first_key) const {
    return maps_.box_keys > 0 &&
           __all_sync(~0U, !tile.NeedsZeros(attention_, first_key, kKeys));
  }

  // The lane that has a box's first key starts its copies.
  __device__ void StartBoxes(const Tile& tile,
                             const KeyPlace (&places)[kBatches],
                             ptx::Barrier& full) const {
    const CUtensorMap& map = of_values_ ? maps_.v : maps_.k;
    const int lane = threadIdx.x % 32;
    FirstRow(0) + lane == 0 ? full.ArriveExpecting(sizeof(Buffer))
                            : full.Arrive();
#pragma unroll
    for (int i = 0; i < kBatches; ++i) {
      const int row = FirstRow(i) + lane;
      if (lane >= kBatchRows || !maps_.StartsBox(row)) continue;
      int4 corner{0, places[i].token, tile.block.kv_head, places[i].outer};
      for (auto& strip : buffers_[cursor_.stage()].elements) {
        is_read_once_ ? ptx::LoadBox(strip[row], map, corner, full,
                                     ptx::CachePolicy(true))
                      : ptx::LoadBox(strip[row], map, corner, full);
        corner.x += Buffer::kRowElements;
      }
    }
    __syncwarp();
  }

  __device__ void StartRows(const Tile& tile,
                            const KeyPlace (&places)[kBatches]) const {
    const Heads& heads = of_values_ ? attention_.v : attention_.k;
    const int size = of_values_ ? attention_.value_size : attention_.head_size;
#pragma unroll
    for (int i = 0; i < kBatches; ++i) {
      const auto rows = RowsOf(cursor_.stage(), i);
      if (attention_.cache_dtype == kDataTypeOf<T>) {
        rows.Copy(tile.VectorAt<T>(attention_, heads, places[i]), size);
      } else {
        rows.CopyFloat8(tile.VectorAt<uint8_t>(attention_, heads, places[i]),
                        size);
      }
    }
    ptx::CommitCopies();
  }

  __device__ void FinishOldest() {
    static_assert(kLag <= 1);
    const int stage = (cursor_.stage() + kStages - unfinished_) % kStages;
    --unfinished_ > 0 ? ptx::WaitForCopies<1>() : ptx::WaitForCopies<0>();
    VisitCache<T>(attention_, [&](auto cache) {
      if constexpr (sizeof(cache) == 1) {
#pragma unroll 1
        for (int i = 0; i < kBatches; ++i)
          RowsOf(stage, i).template Widen<T, decltype(cache)>();
      }
    });
    ptx::PublishSharedStores();
    ring_.full[stage].Arrive();
  }

  const Attention& attention_;
  const CacheMaps& maps_;
  const bool of_values_;
  const bool is_read_once_;
  Buffer* const buffers_;
  Ring<kStages>& ring_;
  RingCursor<kStages> cursor_;
  int unfinished_ = 0;
};

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_GATHER_CUH_
