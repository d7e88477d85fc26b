// A 16-bit or float8 cache, as TMA sees it.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_CACHE_MAPS_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_CACHE_MAPS_H_

#include "native/nvidia/tensor_map.h"
#include "ops/attention/attention.h"

namespace infini::ops::nvidia {

// The dimensions are channels, tokens, heads, and sequences or pages.
struct CacheMaps {
  INFINI_OPS_HOST_DEVICE bool StartsBox(int row) const {
    return by_box_keys.Divide(row) * box_keys == row;
  }

  CUtensorMap k;
  CUtensorMap v;
  // What one copy brings. They never straddle pages. 0 if there are no maps.
  int box_keys = 0;
  Divisor by_box_keys;
};

// For a kernel that loads `keys` at a time, in strips. Those of 64 or 128 bytes
// are swizzled.
CacheMaps MapsOfCache(const Attention& attention, int keys,
                      int strip_bytes = kSwizzledBytes);

inline bool HasMappableStrides(const Heads& heads) {
  return InRange(heads.outer_stride | heads.token_stride | heads.head_stride,
                 kLargestMapStride / sizeof(Float16));
}

inline bool CanMapCache(const Attention& attention) {
  constexpr int kSwizzledRows = 8;
  const bool has_whole_boxes =
      !attention.block_table ||
      (attention.page_size % kSwizzledRows == 0 && !attention.left_pads);
  return has_whole_boxes && attention.HasCacheInPiecesOf(16) &&
         attention.capacity > 0 && attention.outers > 0 &&
         HasMappableStrides(attention.k) && HasMappableStrides(attention.v);
}

// wgmma can then read the boxes where they land. float8 must be widened first.
inline bool CanMapHalves(const Attention& attention) {
  return CanMapCache(attention) && !attention.has_float8_cache();
}

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_CACHE_MAPS_H_
