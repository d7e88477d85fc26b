// The register tile of the integer product: a few tokens by a tile of the
// weight. A quad of inputs is broadcast against a vector of rows' quads, so
// nothing is summed across lanes, and scales apply once for each block.

#ifndef INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_INT8_DOTS_H_
#define INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_INT8_DOTS_H_

#include "native/cpu/ops/quantization/codes.h"
#include "native/cpu/ops/quantization/int8_inputs.h"
#include "native/cpu/simd/bytes.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

// Their sums take half the registers.
inline constexpr int kMostTokens = Min(kRegisters / 2 / kTileVectors, 8);

// The channels that share their scales. Groups of 6-bit codes have only 16.
constexpr int Int8BlockOf(int bits) { return bits == 6 ? 16 : 32; }

// A block's weights are code * scale + bias.
struct BlockTerms {
  Vec scale;
  Vec bias;
};

template <int kBits, bool kHasQuadProducts>
struct Int8Dots {
  static constexpr int kBlock = Int8BlockOf(kBits);
  static constexpr bool kSigned = kBits == 8;
  // What a code is taken for, less what it is.
  static constexpr int kExcess = kSigned && kHasQuadProducts ? kQuadExcess : 0;
  using Input = InputBlock<kBlock>;

  struct Operands {
    const uint8_t* codes;
    const BlockTerms* terms;  // For each block, `kTileVectors`.
    int64_t blocks;
    const Input* inputs;
    int64_t input_stride;
    float* sums;
    int64_t sum_stride;
  };

  // Adds to the sums, from codes that are packed or a byte each.
  template <int kTokens, bool kIsPacked>
  [[gnu::flatten, gnu::noinline]] static void Add(Operands operands) {
    constexpr int kLoadedBits = kIsPacked ? kBits : 8;
    constexpr int kBytes = BytesOf(kLoadedBits, kBlock);
    auto [codes, terms, blocks, inputs, input_stride, sums, sum_stride] =
        operands;
    for (; blocks > 0;
         --blocks, codes += kBytes, terms += kTileVectors, ++inputs) {
      if (kIsPacked) Prefetch<kBytes>(codes + kCodesAhead);
      IntVec dots[kTokens * kTileVectors];
      DotBlock<kTokens, kLoadedBits>(codes, inputs, input_stride, dots);
#pragma GCC unroll 16
      for (int i = 0; i < kTokens * kTileVectors; ++i) {
        const Input& input = inputs[i / kTileVectors * input_stride];
        const auto [scale, bias] = terms[i % kTileVectors];
        float* const sum =
            sums + i / kTileVectors * sum_stride + i % kTileVectors * kLanes;
        const Vec dot = __builtin_convertvector(dots[i], Vec);
        Store(MulAdd(dot * scale, Splat(input.scale),
                     MulAdd(bias, Splat(input.sum), Load(sum))),
              sum);
      }
    }
  }

 private:
  template <int kTokens, int kLoadedBits>
  INFINI_OPS_INLINE static void DotBlock(
      const uint8_t* codes, const Input* inputs, int64_t stride,
      IntVec (&dots)[kTokens * kTileVectors]) {
    // So many quads' pairs of products fit 16 bits.
    constexpr int kRun = kSigned ? 1 : 128 >> kBits;
    [[maybe_unused]] ShortVec pairs[kTokens * kTileVectors];
#pragma GCC unroll 8
    for (int quad = 0; quad < kBlock / 4; ++quad) {
      BitsVec rows[kTileVectors];
#pragma GCC unroll 4
      for (int i = 0; i < kTileVectors; ++i)
        rows[i] = Settled(LoadQuad<kLoadedBits>(codes + i * sizeof(Vec), quad));
#pragma GCC unroll 16
      for (int i = 0; i < kTokens * kTileVectors; ++i) {
        const BitsVec x =
            BitsVec{} + inputs[i / kTileVectors * stride].quads[quad];
        const BitsVec w = rows[i % kTileVectors];
        if constexpr (kHasQuadProducts) {
          dots[i] =
              AddQuadProducts<kSigned>(w, x, quad > 0 ? dots[i] : IntVec{});
        } else {
          const ShortVec products = PairProducts<kSigned>(w, x);
          pairs[i] = Settled(quad % kRun > 0 ? pairs[i] + products : products);
          if (quad % kRun < kRun - 1) continue;
          const IntVec sum = SumOfHalves(pairs[i]);
          dots[i] = Settled(quad < kRun ? sum : dots[i] + sum);
        }
      }
    }
  }
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_INT8_DOTS_H_
