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
  using Piece = Chunk;

  static constexpr int kLaneRows = 1;
  static constexpr int kChunks = 1;

  explicit Plain(const Tensor& weight)
      : data(weight.data<T>()), stride(weight.stride(0)) {}

  __device__ Row RowAt(int64_t row) const { return data + row * stride; }

  static __device__ Piece Load(Row row, int depth, uint64_t policy) {
    return ptx::LoadPastL1(row + depth, policy);
  }

  static __device__ void FetchFactors(Row) {}

  // The weight is mma's right factor, and two groups of tokens are its left. A
  // product's terms may come in any order, so a lane's are neighbours.
  template <int kTokenGroups>
  static __device__ void MultiplyAdd(Sum (*sums)[4],
                                     const Chunk (*inputs)[kTokenGroups],
                                     const Piece& piece) {
#pragma unroll
    for (int j = 0; j < kTokenGroups; j += 2) {
      const Chunk upper = inputs[0][j];
      const Chunk lower = j + 1 < kTokenGroups ? inputs[0][j + 1] : Chunk{};
      ptx::MultiplyAdd<T>(sums[j / 2], {upper.x, lower.x, upper.y, lower.y},
                          piece.x, piece.y);
      ptx::MultiplyAdd<T>(sums[j / 2], {upper.z, lower.z, upper.w, lower.w},
                          piece.z, piece.w);
    }
  }

  template <typename Visitor>
  static __device__ void ForEachSum(const Sum (*sums)[4], Row, int token_group,
                                    Visitor visitor) {
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      visitor(threadIdx.x % 32 / 4, threadIdx.x % 4 * 2 + i,
              sums[token_group / 2][token_group % 2 * 2 + i]);
    }
  }

  const T* data;
  int64_t stride;
};

}  // namespace infini::ops::nvidia::thin

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_PLAIN_CUH_
