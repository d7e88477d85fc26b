// Where a packed weight's parts lie in a stage of the Hopper skeleton, for the
// host too.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_PACKED_STAGE_H_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_PACKED_STAGE_H_

#include "native/nvidia/product/packed/tiles.h"
#include "native/nvidia/product/sm90/tiling.h"
#include "native/nvidia/tensor_map.h"

namespace infini::ops::nvidia::sm90 {

struct PackedStage {
  // More sums, beside the decoded weights, leave no registers for a second.
  static constexpr int BlocksAtOnce(int tokens) { return tokens <= 64 ? 2 : 1; }

  // Deep slices spread the cost of barriers, where the tokens leave room.
  static constexpr int StripsFor(int tokens) { return tokens <= 128 ? 2 : 1; }

  PackedStage(const PackedTiles& tiles, int tokens, int rows)
      : depth(StripsFor(tokens) * kSwizzledBytes / 2),
        groups(tiles.groups == 1 || tiles.group_size % depth == 0
                   ? 1
                   : depth / tiles.group_size +
                         (depth % tiles.group_size == 0 ? 0 : 2)),
        tile_bytes(kTileHeight * depth * BitsOf(tiles.type) / 8),
        scales(rows / kTileHeight * tile_bytes) {
    const int scale_bytes =
        tiles.is_by_channel ? 0 : rows * groups * tiles.scale_bytes;
    const int zero_bytes = tiles.zero_points != nullptr ? rows * groups : 0;
    zero_points = RoundUp(scales + scale_bytes, 128);
    loaded_bytes = scales + scale_bytes + zero_bytes;
    bytes = RoundUp(zero_points + zero_bytes, 1024);
  }

  int depth;
  int groups;      // The most that a slice touches.
  int tile_bytes;  // Of codes.
  int scales;
  int zero_points;
  int loaded_bytes;
  int bytes;
};

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_PACKED_STAGE_H_
