// `cp.async` copies into wgmma's swizzled layout, and float8 widened in place.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_WARP_ROWS_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_WARP_ROWS_CUH_

#include "native/nvidia/ops/attention/copy_vectors.cuh"
#include "native/nvidia/ptx/math.cuh"
#include "native/nvidia/ptx/pinned.cuh"
#include "native/nvidia/tile/strips.cuh"

namespace infini::ops::nvidia::sm90 {

// A warp's `kRows` of a `Buffer` of strips, from `first_row`.
template <typename Buffer, int kRows>
class WarpRows {
 public:
  __device__ WarpRows(Buffer& buffer, int first_row)
      : address_(buffer.address() + first_row * kSwizzledBytes) {}

  // Lane l passes where vector l lies, or null.
  __device__ void Copy(const void* own, int size) const {
    using Pieces = VectorPieces<kRows, 2 * kChannels, 8>;
    Pieces::ForEach(
        own, 2 * size, [&](int rows, int bytes, const void* from, bool exists) {
          ptx::CopyOrClear16(
              At(Pieces::FirstRow(), Pieces::FirstByte(), rows, bytes), from,
              exists);
        });
  }

  // Each piece lands where its first half will lie once it is widened, so no
  // lane touches another's.
  __device__ void CopyFloat8(const void* own, int size) const {
    Float8Pieces::ForEach(
        own, size, [&](int rows, int bytes, const void* from, bool exists) {
          ptx::CopyOrClear16(AtFloat8(rows, bytes), from, exists);
        });
  }

  template <typename T, typename Float8>
  __device__ void Widen() const {
    const auto widen = [](uint32_t low, uint32_t high) {
      const uint2 first = ptx::WidenQuad<T, Float8>(low);
      const uint2 second = ptx::WidenQuad<T, Float8>(high);
      return uint4{first.x, first.y, second.x, second.y};
    };
    // Some loads go ahead, since none can pass a store.
    constexpr int kAtOnce = kFloat8Pieces % 3 == 0 ? 3 : Min(kFloat8Pieces, 4);
    const auto piece_at = [&](int i) {
      return AtFloat8(i / Buffer::kCount * Float8Pieces::kRowsAtOnce,
                      i % Buffer::kCount * Buffer::kRowElements);
    };
#pragma unroll
    for (int first = 0; first < kFloat8Pieces; first += kAtOnce) {
      uint4 codes[kAtOnce];
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i)
        codes[i] = ptx::LoadShared(piece_at(first + i));
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i) {
        const uint32_t address = piece_at(first + i);
        ptx::StoreShared(address, widen(codes[i].x, codes[i].y));
        ptx::StoreShared(address ^ 16, widen(codes[i].z, codes[i].w));
      }
    }
  }

 private:
  static constexpr int kChannels = Buffer::kCount * Buffer::kRowElements;
  using Float8Pieces = VectorPieces<kRows, kChannels, 4>;
  static constexpr int kFloat8Pieces =
      kRows / Float8Pieces::kRowsAtOnce * Buffer::kCount;  // Of a lane.

  // Spelled so that the constant distances fold into the instruction. The rows'
  // is a multiple of a power of two above `row`, and the bytes' is of strips.
  __device__ uint32_t At(int row, int byte, int more_rows,
                         int more_bytes) const {
    const uint32_t first = address_ + row * kSwizzledBytes + (byte ^ row * 16);
    return (first ^ more_rows % 8 * 16) + more_rows * kSwizzledBytes +
           more_bytes / kSwizzledBytes * Buffer::kStripBytes;
  }

  __device__ uint32_t AtFloat8(int more_rows, int more_channels) const {
    return At(Float8Pieces::FirstRow(), 2 * Float8Pieces::FirstByte(),
              more_rows, 2 * more_channels);
  }

  uint32_t address_;
};

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_WARP_ROWS_CUH_
