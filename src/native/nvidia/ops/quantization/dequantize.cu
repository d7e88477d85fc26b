// Writes a packed weight out, for cuBLASLt. Bound by the L2 cache's writes.

#include "native/cuda/launch.cuh"
#include "native/cuda/ops/quantization/quantized_linear.h"
#include "native/nvidia/ops/quantization/kernels.h"
#include "native/nvidia/product/packed/decoder.cuh"

namespace infini::ops::nvidia {

namespace {

constexpr int kTilePairs = kTileHeight / 2;

// A thread takes a block of channels of two rows.
template <typename D>
__global__ void DequantizeTilesKernel(const PackedTiles tiles, int first_tile,
                                      int64_t count, uint32_t blocks,
                                      typename D::Input* out) {
  constexpr int kWords = kCodeBlock * D::kBits / 32;
  const int64_t item = cuda::ThreadIndex();
  cuda::AwaitEarlierKernels();
  if (item >= count) return;
  const int pair = threadIdx.x % kTilePairs;
  const uint32_t block = static_cast<uint32_t>(item / kTilePairs) % blocks;
  const int64_t own_tile = static_cast<uint32_t>(item / kTilePairs) / blocks;
  const int64_t tile = first_tile + own_tile;

  uint2 words[kWords];
#pragma unroll
  for (int i = 0; i < kWords; ++i) {
    words[i] = reinterpret_cast<const uint2*>(
        tiles
            .codes)[((tile * blocks + block) * kWords + i) * kTilePairs + pair];
  }
  const int64_t first_term = tile * tiles.groups * kTileHeight;
  const auto terms = D::Convert(
      tiles, D::Load(tiles,
                     static_cast<const char*>(tiles.scales.floats.data) +
                         first_term * tiles.scale_bytes,
                     tiles.zero_points + first_term,
                     tiles.GroupOf(block * kCodeBlock) * kTilePairs + pair));
#pragma unroll
  for (int row = 0; row < 2; ++row) {
    const float factor = tiles.FactorOf(tile * kTileHeight + 2 * pair + row);
    uint32_t values[kCodeBlock / 2];
#pragma unroll
    for (int i = 0; i < kCodeBlock / 2; ++i) {
      const uint32_t quad = UnpackQuad(D::kBits, i / 2, [&](int word) {
        return row == 0 ? words[word].x : words[word].y;
      });
      values[i] = D::Times(D::Decode(quad, i % 2, terms, row), factor);
    }
    auto* const to = reinterpret_cast<uint4*>(
        out + ((own_tile * kTileHeight + 2 * pair + row) * blocks + block) *
                  kCodeBlock);
    to[0] = {values[0], values[1], values[2], values[3]};
    to[1] = {values[4], values[5], values[6], values[7]};
  }
}

}  // namespace

void DequantizeTiles(const Context& context, const PackedWeight& weight,
                     int64_t first_row, const Tensor& plain) {
  const PackedTiles tiles(weight);
  const int64_t rest = Extent(plain, 0) % kTileHeight;
  const int64_t rows = Extent(plain, 0) - rest;
  const int64_t blocks = weight.depth() / kCodeBlock;
  const int64_t count = rows / 2 * blocks;
  VisitType(HalfTypes{}, plain.dtype(), [&](auto type) {
    using T = decltype(type);
    using C = CodeType;
    VisitDecoder<Decoder<T, C::kInt4, 16, AnyFloats>,
                 Decoder<T, C::kInt8, 16, AnyFloats>,
                 Decoder<T, C::kE4M3, 16, AnyFloats>,
                 Decoder<T, C::kE2M1, 16, uint8_t>,
                 Decoder<T, C::kE2M1, 16, Float8E4M3>>(
        tiles, [&](auto decoder) {
          cuda::Launch<DequantizeTilesKernel<decltype(decoder)>>(
              context, cuda::ThreadsFor(count), tiles, first_row / kTileHeight,
              count, blocks, plain.data<T>());
        });
  });
  cuda::Dequantize(context, weight, first_row + rows,
                   Narrow(plain, 0, rows, rest));
}

}  // namespace infini::ops::nvidia
