// What the grouped skeleton is given, and what its warps share.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_GROUPED_TASK_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_GROUPED_TASK_CUH_

#include "native/nvidia/product/grouped_scheduler.h"
#include "native/nvidia/product/route_rows.h"
#include "native/nvidia/product/sm90/grouped/shape.h"
#include "native/nvidia/product/sm90/grouped/tile_queue.cuh"
#include "native/nvidia/product/sm90/main_loop.cuh"

namespace infini::ops::nvidia::sm90 {

template <typename Format, typename Epilogue>
struct GroupedTask {
  Format weight;
  RouteRows input;
  CUtensorMap sorted_input;
  GroupedScheduler scheduler;
  unsigned* claims;  // Of tiles, from 0.
  Tiling tiling;
  // Whether the kernel before is the layer's first product. That wrote only the
  // input, in the routes' sorted order, which needs no gather.
  bool follows_product;
  Epilogue epilogue;
};

// It precedes the stages.
template <int kRoutes>
struct alignas(1024) GroupedHeader {
  static constexpr GroupedShape kShape{kRoutes};

  char strip[kShape.strip_routes() * kShape.strip_row_bytes()];
  ProductRing ring;
  TileQueue::Slots claimed;
};

// A warp's way through its block's tiles and stages.
template <typename Format, typename Epilogue, int kRoutes>
class GroupedWarp : public MainLoop<Format, kRoutes> {
 public:
  using Task = GroupedTask<Format, Epilogue>;
  using Header = GroupedHeader<kRoutes>;

  __device__ GroupedWarp(const Task& task, Header& header)
      : MainLoop<Format, kRoutes>(task.weight, task.tiling, 0, header.ring,
                                  reinterpret_cast<char*>(&header + 1)),
        task_(task),
        header_(header),
        queue_(task.claims, header.claimed) {}

 protected:
  struct Slices {
    int first;
    int count;
  };

  template <typename Body>
  __device__ __forceinline__ void ForEachTile(Body body) {
    const GroupedScheduler& scheduler = task_.scheduler;
#pragma unroll 1
    for (int i = TileQueue::First(); i < scheduler.count(); i = queue_.Take()) {
      const GroupedTile tile =
          scheduler.At(i, scheduler.routes.bands[scheduler.RowOf(i)]);
      if (tile.routes == 0) break;
      body(tile, SlicesOf(tile));
    }
  }

  const Task& task_;
  Header& header_;
  TileQueue queue_;

 private:
  __device__ Slices SlicesOf(const GroupedTile& tile) const {
    const unsigned all =
        CeilDiv(task_.input.chunks,
                this->kStrips * kSwizzledBytes / RouteRows::kChunkBytes);
    const auto start_of = [&](unsigned split) {
      return static_cast<int>(all * split / task_.scheduler.splits);
    };
    return {start_of(tile.split),
            start_of(tile.split + 1) - start_of(tile.split)};
  }
};

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_GROUPED_TASK_CUH_
