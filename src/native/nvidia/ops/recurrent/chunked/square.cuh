// Matrices of 16 x 16 in a warp's registers. Factors are float16 whatever the
// operator's dtype: they are near 1, and errors grow through an inversion.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_RECURRENT_CHUNKED_SQUARE_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_RECURRENT_CHUNKED_SQUARE_CUH_

#include "native/nvidia/ops/recurrent/chunked/shape.cuh"

namespace infini::ops::nvidia::chunked {

// Four quarters of 8 x 8: top left, bottom left, top right and bottom right.
struct Square {
  __device__ Square Transposed() const {
    return {{ptx::Transpose(quarters[0]), ptx::Transpose(quarters[2]),
             ptx::Transpose(quarters[1]), ptx::Transpose(quarters[3])}};
  }

  uint32_t quarters[4];
};

struct SquareSums : Fragments<1, 16> {
  // this += left * the transpose of `right`.
  template <typename T = Float16>
  __device__ void AddDotProducts(const Square& left, const Square& right) {
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      ptx::MultiplyAdd<T>(tiles[0][i], left.quarters, right.quarters[i],
                          right.quarters[2 + i]);
    }
  }

  // Calls `body(row, column, value)` on this thread's entries.
  template <typename Body>
  __device__ void ForEach(Body body) {
#pragma unroll
    for (int own = 0; own < kOwnRows; ++own) {
      ForEachIn(own, [&](int i, float& value) {
        body(RowOf(own), FirstColumn() + ColumnStep(i), value);
      });
    }
  }

  template <typename T = Float16>
  __device__ Square Narrowed() const {
    Square square;
    NarrowInto<T>(square.quarters, 0, 0);
    return square;
  }
};

// (I - N)^-1 of a strictly lower triangle N. Inverses of diagonal blocks are
// joined in pairs, which unlike a sum of N's powers cancels nothing large.
__device__ inline SquareSums InverseOfIdentityMinus(const SquareSums& lower) {
  // The entries that join blocks of that size.
  const auto links_of = [&](int size) {
    SquareSums links = lower;
    links.ForEach([&](int row, int column, float& value) {
      if ((row ^ column) / size != 1) value = 0;
    });
    return links;
  };
  SquareSums inverse = links_of(1);
  inverse.ForEach([](int row, int column, float& value) {
    if (row == column) value = 1;
  });
#pragma unroll
  for (int size = 2; size < 16; size *= 2) {
    const Square blocks = inverse.Narrowed();
    SquareSums half;
    half.AddDotProducts(blocks, links_of(size).Narrowed().Transposed());
    inverse.AddDotProducts(half.Narrowed(), blocks.Transposed());
  }
  return inverse;
}

}  // namespace infini::ops::nvidia::chunked

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_RECURRENT_CHUNKED_SQUARE_CUH_
