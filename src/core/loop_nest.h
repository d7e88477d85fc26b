#ifndef INFINI_OPS_CORE_LOOP_NEST_H_
#define INFINI_OPS_CORE_LOOP_NEST_H_

// Walking several tensors of one shape and any strides together.

#include <cstdint>

#include "core/host_device.h"
#include "infini/ops/tensor.h"

namespace infini::ops {

// One element offset for each operand.
template <int kOperands>
struct Offsets {
  INFINI_OPS_HOST_DEVICE int64_t operator[](int i) const { return values[i]; }

  int64_t values[kOperands];
};

// Nested loops, innermost first, with dimensions of size 1 dropped and
// neighbours merged wherever every operand allows. There is always at least
// one loop.
template <int kOperands, int kMaxDepth = kMaxRank>
struct LoopNest {
  // Each operand's strides begin with one for each dimension of `shape`.
  LoopNest(Span<Tensor::Size> shape,
           const Span<Tensor::Stride> (&operands)[kOperands]) {
    Build(shape, [&](int i, size_t dim) { return operands[i][dim]; });
  }

  // Over the first tensor's elements, with the others broadcast to it.
  explicit LoopNest(const Tensor* const (&tensors)[kOperands]) {
    const size_t rank = tensors[0]->ndim();
    Build(tensors[0]->shape(), [&](int i, size_t dim) {
      const Tensor& tensor = *tensors[i];
      const size_t own = dim + tensor.ndim() - rank;  // Wraps if it has none.
      return own < rank && tensor.shape()[own] != 1 ? tensor.strides()[own] : 0;
    });
  }

  // Of a nest whose depth fits.
  template <int kOtherMaxDepth>
  explicit LoopNest(const LoopNest<kOperands, kOtherMaxDepth>& other)
      : depth(other.depth), count(other.count) {
    memcpy(sizes, other.sizes, depth * sizeof(sizes[0]));
    memcpy(strides, other.strides, depth * sizeof(strides[0]));
  }

  // Where step `index` of the row-major walk lies in each operand.
  INFINI_OPS_HOST_DEVICE Offsets<kOperands> At(int64_t index) const {
    Offsets<kOperands> offsets{};
    const int last = depth - 1;
    INFINI_OPS_NO_UNROLL
    for (int level = 0; level < last; ++level) {
      const int64_t outer = index / sizes[level];
      Advance(offsets, level, index - outer * sizes[level]);
      index = outer;
    }
    Advance(offsets, last, index);
    return offsets;
  }

  int depth = 0;
  int64_t count = 1;
  int64_t sizes[kMaxDepth];
  int64_t strides[kMaxDepth][kOperands];

 private:
  template <typename StrideOf>
  void Build(Span<Tensor::Size> shape, StrideOf stride_of) {
    for (size_t dim = shape.size(); dim-- > 0;) {
      const auto size = static_cast<int64_t>(shape[dim]);
      count *= size;
      if (size == 1) continue;
      bool merges = depth > 0;
      for (int i = 0; i < kOperands; ++i) {
        strides[depth][i] = stride_of(i, dim);
        merges = merges &&
                 strides[depth][i] == strides[depth - 1][i] * sizes[depth - 1];
      }
      if (merges) {
        sizes[depth - 1] *= size;
      } else {
        sizes[depth++] = size;
      }
    }
    if (depth == 0) {
      sizes[depth++] = 1;
      for (int64_t& stride : strides[0]) stride = 0;
    }
  }

  INFINI_OPS_HOST_DEVICE void Advance(Offsets<kOperands>& offsets, int level,
                                      int64_t steps) const {
    for (int i = 0; i < kOperands; ++i) {
      offsets.values[i] += steps * strides[level][i];
    }
  }
};

// The walk over every element of `first`, to which the rest are broadcast.
template <typename... Rest>
LoopNest<1 + sizeof...(Rest)> ElementsOf(const Tensor& first,
                                         const Rest&... rest) {
  const Tensor* const tensors[] = {&first, &rest...};
  return LoopNest<1 + sizeof...(Rest)>(tensors);
}

// The walk over their rows, that is, over all but `first`'s last dimension.
template <typename... Rest>
LoopNest<1 + sizeof...(Rest)> RowsOf(const Tensor& first, const Rest&... rest) {
  return {first.shape().first(first.ndim() - 1),
          {first.strides(), rest.strides()...}};
}

}  // namespace infini::ops

#endif  // INFINI_OPS_CORE_LOOP_NEST_H_
