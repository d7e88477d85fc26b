#include <numeric>

#include "native/nvidia/ops/attention/cache_maps.h"

namespace infini::ops::nvidia {

CacheMaps MapsOfCache(const Attention& attention, int keys, int strip_bytes) {
  const size_t element_size = kDataTypeToSize.at(attention.cache_dtype);
  const bool is_paged = attention.block_table != nullptr;
  const int box_keys = is_paged ? std::gcd(attention.page_size, keys) : keys;
  // Longer fetches than a line would reach into other heads, which other blocks
  // read at other times.
  const auto map_of = [&](const Heads& cache, int size) {
    return MapOf(cache.data, element_size,
                 {{size, 1, static_cast<int>(strip_bytes / element_size)},
                  {is_paged ? attention.page_size : attention.capacity,
                   cache.token_stride, box_keys},
                  {attention.kv_heads, cache.head_stride, 1},
                  {attention.outers, cache.outer_stride, 1}},
                 strip_bytes == kSwizzledBytes ? CU_TENSOR_MAP_SWIZZLE_128B
                 : strip_bytes == 64           ? CU_TENSOR_MAP_SWIZZLE_64B
                                               : CU_TENSOR_MAP_SWIZZLE_NONE,
                 CU_TENSOR_MAP_L2_PROMOTION_L2_128B);
  };
  return {map_of(attention.k, attention.head_size),
          map_of(attention.v, attention.value_size), box_keys,
          Divisor(box_keys)};
}

}  // namespace infini::ops::nvidia
