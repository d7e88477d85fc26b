// The register tile of the integer product: a few tokens by a tile of the
// weight. A quad of inputs is broadcast against a vector of rows' quads, so
// nothing is summed across lanes, and scales apply once for each block.

#ifndef INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_INT8_DOTS_H_
#define INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_INT8_DOTS_H_

#include "native/cpu/ops/quantization/int8_inputs.h"
#include "native/cpu/ops/quantization/terms.h"
#include "native/cpu/simd/bytes.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

// Their sums take half the registers.
inline constexpr int kMostTokens = Min(kRegisters / 2 / kTileVectors, 8);

// The channels that share their scales. Groups of 6-bit codes have only 16.
constexpr int Int8BlockOf(int bits) { return bits == 6 ? 16 : 32; }

using Int8ScaleTypes = TypeList<Float16, BFloat16, float, int8_t>;

// A block's weights are code * scale + bias.
struct BlockTerms {
  Vec scales[kTileVectors];
  Vec biases[kTileVectors];
};

template <CodeType kType, bool kHasQuadProducts>
class Int8Dots {
 public:
  static constexpr int kBits = BitsOf(kType);
  static constexpr int kBlock = Int8BlockOf(kBits);
  using Input = InputBlock<kBlock>;

  template <typename Terms>
  INFINI_OPS_INLINE static BlockTerms TermsAt(const Terms& stored,
                                              const BlockWalk& walk) {
    stored.PrefetchAfter(walk.group, walk.place);
    BlockTerms terms;
#pragma GCC unroll 4
    for (int i = 0; i < kTileVectors; ++i) {
      const auto [zero, scale, minimum] =
          stored.At(walk.group, walk.place, i * kLanes, ExcessOf(kType));
      terms.scales[i] = scale;
      terms.biases[i] = Terms::kHasMinimum ? minimum : -zero * scale;
    }
    return terms;
  }

  // Adds a block's products to the sums. Its codes have `kLoadedBits`: as they
  // are packed, or a byte each.
  template <int kTokens, int kLoadedBits>
  INFINI_OPS_INLINE static void AddBlock(const uint8_t* codes,
                                         const BlockTerms& terms,
                                         Run<const Input> inputs,
                                         Run<float> sums) {
    IntVec dots[kTokens * kTileVectors];
    DotBlock<kTokens, kLoadedBits>(codes, inputs, dots);
#pragma GCC unroll 8
    for (int token = 0; token < kTokens; ++token) {
      const Vec scale = Splat(inputs[token].scale);
      const Vec total = Splat(inputs[token].sum);
#pragma GCC unroll 4
      for (int i = 0; i < kTileVectors; ++i) {
        float* const sum = &sums[token] + i * kLanes;
        const Vec dot =
            __builtin_convertvector(dots[token * kTileVectors + i], Vec);
        Store(MulAdd(dot * terms.scales[i], scale,
                     MulAdd(terms.biases[i], total, Load(sum))),
              sum);
      }
    }
  }

 private:
  static constexpr bool kSigned = kBits == 8;

  template <int kTokens, int kLoadedBits>
  INFINI_OPS_INLINE static void DotBlock(
      const uint8_t* codes, Run<const Input> inputs,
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
        const BitsVec x = BitsVec{} + inputs[i / kTileVectors].quads[quad];
        const BitsVec w = rows[i % kTileVectors];
        if constexpr (kHasQuadProducts) {
          const int32_t excess = inputs[i / kTileVectors].sum_of_bytes *
                                 (kSigned ? kQuadExcess : 0);
          dots[i] = AddQuadProducts<kSigned>(
              w, x, quad > 0 ? dots[i] : IntVec{} - excess);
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
