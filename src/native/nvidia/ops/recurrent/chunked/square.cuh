// Matrices of 16 x 16 in a warp's registers. Factors are float16 whatever the
// operator's dtype: they are near 1, and errors grow through an inversion.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_RECURRENT_CHUNKED_SQUARE_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_RECURRENT_CHUNKED_SQUARE_CUH_

#include "native/nvidia/ops/recurrent/chunked/shape.cuh"

namespace infini::ops::nvidia::chunked {

// Four quarters of 8 x 8: top left, bottom left, top right and bottom right.
struct Square {
  uint32_t quarters[4];
};

struct SquareSums : Fragments<1, 16> {
  // this += left * right, where the quarters of `right` are each transposed.
  __device__ void AddProduct(const Square& left, const Square& right) {
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      ptx::MultiplyAdd<Float16>(tiles[0][i], left.quarters,
                                right.quarters[2 * i],
                                right.quarters[2 * i + 1]);
    }
  }

  template <typename T = Float16>
  __device__ Square Narrowed() const {
    Square square;
    NarrowInto<T>(square.quarters, 0, 0);
    return square;
  }
};

// Two products of quarters at once. The right factors are transposed.
__device__ inline uint2 MultiplyQuarters(uint2 left, uint2 right) {
  float sums[4] = {};
  ptx::MultiplyAdd<Float16>(sums, {left.x, 0, 0, left.y}, right.x, right.y);
  return {ptx::NarrowPair<Float16>(sums[0], sums[1]),
          ptx::NarrowPair<Float16>(sums[2], sums[3])};
}

// In a quarter, this lane's entries for which `row ^ column` is in
// [size, 2 * size): those that link two diagonal blocks of that size.
__device__ inline uint32_t LinksOf(int size) {
  const int apart = Lane() / 4 ^ Lane() % 4 * 2;
  return (apart / size == 1 ? 0xffff : 0) |
         ((apart ^ 1) / size == 1 ? 0xffff0000 : 0);
}

// (I - N)^-1, where N is what lies below the diagonal of a lower triangle whose
// quarters come transposed. The inverses of two diagonal blocks, A and B, are
// joined by B N A, which unlike a sum of N's powers cancels nothing large.
__device__ inline Square InverseOfIdentityMinus(const Square& lower) {
  constexpr uint32_t kOnes = 0x3c003c00;
  const auto transposed = [](uint2 x) {
    return uint2{ptx::Transpose(x.x), ptx::Transpose(x.y)};
  };
  const auto links = [&](int size) {
    return uint2{lower.quarters[0] & LinksOf(size),
                 lower.quarters[3] & LinksOf(size)};
  };
  const uint32_t identity = kOnes & ~(LinksOf(1) | LinksOf(2) | LinksOf(4));
  const uint2 pairs = transposed(links(1));
  uint2 blocks{identity | pairs.x, identity | pairs.y};
#pragma unroll
  for (int size = 2; size < 8; size *= 2) {
    const uint2 right = transposed(blocks);
    const uint2 joints =
        MultiplyQuarters(MultiplyQuarters(blocks, links(size)), right);
    blocks.x |= joints.x & LinksOf(size);
    blocks.y |= joints.y & LinksOf(size);
  }
  const uint32_t right = ptx::Transpose(blocks.x);
  const uint2 joint = MultiplyQuarters(
      MultiplyQuarters({blocks.y, 0}, {lower.quarters[1], 0}), {right, 0});
  return {{blocks.x, joint.x, 0, blocks.y}};
}

}  // namespace infini::ops::nvidia::chunked

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_RECURRENT_CHUNKED_SQUARE_CUH_
