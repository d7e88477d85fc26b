#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_ROUTE_ROWS_H_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_ROUTE_ROWS_H_

#include "core/host_device.h"
#include "core/views.h"

namespace infini::ops::nvidia {

// A product's input [T, K, C], in chunks of 16 bytes.
struct RouteRows {
  static constexpr int kChunkBytes = 16;

  struct alignas(kChunkBytes) Bytes {
    char bytes[kChunkBytes];
  };

  explicit RouteRows(const Tensor& input)
      : data(static_cast<const Bytes*>(input.data())),
        choices(input.size(1)),
        token_stride(ChunksOf(input, input.stride(0))),
        choice_stride(ChunksOf(input, input.stride(1))),
        chunks(static_cast<int>(ChunksOf(input, Extent(input, 2)))) {}

  static uint32_t ChunksOf(const Tensor& input, int64_t elements) {
    return elements * input.element_size() / kChunkBytes;
  }

  INFINI_OPS_HOST_DEVICE uint32_t OffsetOf(uint32_t route) const {
    return route / choices * token_stride + route % choices * choice_stride;
  }

  const Bytes* data;
  uint32_t choices;
  uint32_t token_stride;
  uint32_t choice_stride;
  int chunks;  // Of a row.
};

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_ROUTE_ROWS_H_
