// The thin skeleton's format for a weight of the input's own type.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_PLAIN_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_PLAIN_CUH_

#include "infini/ops/tensor.h"
#include "native/nvidia/product/norm.cuh"
#include "native/nvidia/ptx/cache.cuh"
#include "native/nvidia/ptx/mma.cuh"

namespace infini::ops::nvidia::thin {

template <typename T>
struct Plain {
  using Input = T;
  using Sum = ptx::SumOf<T>;
  using Row = const T*;
  using Piece = Chunk;  // Of a row: what meets one chunk of the input.

  static constexpr bool kIsByBlock = false;

  explicit Plain(const Tensor& weight)
      : data(weight.data<T>()), stride(weight.stride(0)) {}

  __device__ Row RowAt(int64_t row) const { return data + row * stride; }

  static __device__ Piece Load(Row row, int depth, uint64_t policy) {
    return ptx::LoadPastL1(row + depth, policy);
  }

  // A product's terms may come in any order, so a lane's are neighbours. The
  // inputs are of two tokens, 8 apart.
  static __device__ void MultiplyAdd(Sum (&sums)[4], const Chunk& upper,
                                     const Chunk& lower, const Piece& piece) {
    ptx::MultiplyAdd<T>(sums, {upper.x, lower.x, upper.y, lower.y}, piece.x,
                        piece.y);
    ptx::MultiplyAdd<T>(sums, {upper.z, lower.z, upper.w, lower.w}, piece.z,
                        piece.w);
  }

  const T* data;
  int64_t stride;
};

}  // namespace infini::ops::nvidia::thin

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_PLAIN_CUH_
