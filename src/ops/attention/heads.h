#ifndef INFINI_OPS_OPS_ATTENTION_HEADS_H_
#define INFINI_OPS_OPS_ATTENTION_HEADS_H_

#include <cstdint>

#include "core/host_device.h"
#include "core/views.h"

namespace infini::ops {

// Vectors with unit stride, laid out as [outer, tokens, heads, head size]. The
// outer dimension counts sequences or pages; a 3-d tensor has none.
struct Heads {
  Heads() = default;
  explicit Heads(const Tensor& tensor)
      : data(tensor.data()),
        outer_stride(StrideOf(tensor, -4)),
        token_stride(StrideOf(tensor, -3)),
        head_stride(StrideOf(tensor, -2)) {}

  // As vectors of one float, from [outer, heads, tokens] or [heads, tokens].
  static Heads OfLogSumExps(const Tensor& tensor) {
    return Heads(Unsqueeze(SwapDims(tensor, -1, -2), -1));
  }

  template <typename T>
  INFINI_OPS_HOST_DEVICE T* At(int64_t outer, int64_t token,
                               int64_t head) const {
    return static_cast<T*>(data) + outer * outer_stride + token * token_stride +
           head * head_stride;
  }

  // Whether every vector starts on a multiple of `elements` elements.
  bool IsAligned(int64_t elements, size_t element_size) const {
    return reinterpret_cast<uintptr_t>(data) % (elements * element_size) == 0 &&
           (outer_stride | token_stride | head_stride) % elements == 0;
  }

  void* data = nullptr;
  int64_t outer_stride = 0;
  int64_t token_stride = 0;
  int64_t head_stride = 0;

 private:
  static int64_t StrideOf(const Tensor& tensor, int64_t dim) {
    const bool exists = static_cast<int64_t>(tensor.ndim()) + dim >= 0;
    return exists && tensor.size(dim) > 1 ? tensor.stride(dim) : 0;
  }
};

// What a float8 cache's elements are multiplied by, for each head.
struct HeadScales {
  HeadScales() = default;
  explicit HeadScales(const Tensor& tensor)
      : data(tensor.data<float>()),
        stride(tensor.numel() == 1  ? 0
               : tensor.ndim() == 1 ? tensor.stride(0)
                                    : 1) {}

  INFINI_OPS_HOST_DEVICE float operator[](int64_t head) const {
    return data ? data[head * stride] : 1;
  }

  const float* data = nullptr;
  int64_t stride = 0;
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_ATTENTION_HEADS_H_
