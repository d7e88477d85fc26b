// The end of a tile.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_EPILOGUE_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_EPILOGUE_CUH_

#include "native/nvidia/ops/attention/sm90/shape.cuh"
#include "native/nvidia/ops/attention/sm90/store_vector.cuh"
#include "native/nvidia/ops/attention/split/merge.cuh"

namespace infini::ops::nvidia::sm90 {

// Marks the `unsound` rows instead of storing them. A thread's two rows hide
// each other's latency. Lanes part only at the end, so that the compiler keeps
// the main loop's state in uniform registers.
template <typename S>
__device__ void StoreRows(const Attention& attention, const Tile& tile,
                          const typename S::Softmax& softmax,
                          typename S::Outputs& outputs,
                          const Exchange& exchange,
                          UnsoundRows<S::kRows>& unsound) {
  using T = typename S::T;
  const RowBlock block = tile.block;
  const auto row_of = [&](int own) {
    return S::WarpFirstRow() + outputs.RowOf(own);
  };
  RowTotal totals[2];
  T* vectors[2];
#pragma unroll
  for (int own = 0; own < 2; ++own) {
    vectors[own] = attention.RowOf<T>(attention.out, block.sequence,
                                      block.QueryOf(attention, row_of(own)),
                                      block.HeadOf(attention, row_of(own)));
    totals[own] = softmax.TotalOf(own, outputs);
  }
  if (__builtin_expect(S::kIsGeneral || attention.sinks, 0)) {
#pragma unroll
    for (int own = 0; own < 2; ++own) {
      totals[own] = FinishRow(attention, block, row_of(own), totals[own],
                              attention.v_scales[block.kv_head]);
    }
  }
  bool stores[2];
  bool marks = false;
#pragma unroll
  for (int own = 0; own < 2; ++own) {
    const bool exists = row_of(own) < tile.rows;
    stores[own] = exists & tile.IsSound(row_of(own), totals[own].log2);
    marks |= exists & !stores[own];
  }
#pragma unroll
  for (int own = 0; own < 2; ++own) {
    StoreVector(outputs, own, totals[own].factor, exchange, vectors[own],
                stores[own] ? attention.value_size : 0);
  }
  if (attention.lse.data != nullptr || __any_sync(~0U, marks)) {
    const int own = threadIdx.x % 2;
    if (threadIdx.x % 4 < 2 && row_of(own) < tile.rows) {
      (own == 0 ? stores[0] : stores[1])
          ? block.StoreLogSumExp(attention, row_of(own),
                                 own == 0 ? totals[0].log2 : totals[1].log2)
          : unsound.Add(row_of(own));
    }
    __syncwarp();
  }
}

// Where the keys are split, a merging kernel finishes the rows.
template <typename S>
__device__ void StoreParts(const Attention& attention, const Sharing& sharing,
                           const Tile& tile, const typename S::Softmax& softmax,
                           typename S::Outputs& outputs,
                           const Exchange& exchange) {
#pragma unroll
  for (int own = 0; own < 2; ++own) {
    const int row = S::WarpFirstRow() + outputs.RowOf(own);
    const RowTotal total = softmax.TotalOf(own, outputs);
    const auto part = OwnPartOf<typename S::T>(sharing, tile, row);
    StoreVector(outputs, own, total.factor, exchange, part.outputs,
                row < tile.rows ? attention.value_size : 0);
    if ((row < tile.rows) & (threadIdx.x % 4 == 0))
      *part.log2_total = total.log2;
  }
}

// It has a warp of its own, since it would cost the consumers' main loop
// registers.
template <typename S>
__device__ void RedoUnsoundRows(const Attention& attention,
                                typename S::Shared& shared) {
  using T = typename S::T;
  RingCursor tiles(shared.tile_ring);
  for (uint32_t count = 0;; ++count, tiles.ReleaseByEachLaneAndAdvance()) {
    tiles.AwaitFull();
    const Tile& tile = shared.tiles[tiles.stage()];
    if (tile.rows == 0) return;
    shared.stored[tiles.stage()].Wait(count / S::kTileStages % 2);
    const auto redo = [&](auto cache) {
      shared.unsound_rows[tiles.stage()].template Redo<T, decltype(cache)>(
          attention, tile);
    };
    if constexpr (S::kIsGeneral) {
      VisitCache<T>(attention, redo);
    } else {
      redo(T{});
    }
  }
}

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_EPILOGUE_CUH_
