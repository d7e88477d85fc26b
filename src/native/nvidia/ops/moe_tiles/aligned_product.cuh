// `shared::AlignedProduct` on the tensor cores. A weight goes to them as a sum
// of 16-bit parts, which is exact for an integer code times a 16-bit scale.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_TILES_ALIGNED_PRODUCT_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_TILES_ALIGNED_PRODUCT_CUH_

#include "native/nvidia/ops/moe_tiles/formats.cuh"
#include "native/nvidia/ops/moe_tiles/kernel.cuh"
#include "native/shared/ops/moe/wna16/aligned_product.cuh"

namespace infini::ops::nvidia::moe_tiles {

// The layout of `moe_wna16_gemm` or Marlin's, as the `Codes` of a decoded
// format.
template <typename Factors>
struct LayoutCodes {
  __device__ bool is_in_order() const { return factors.is_in_order(); }

  __device__ int64_t ChannelAt(int expert, int64_t place) const {
    return factors.Channel(expert, place);
  }

  __device__ void Decode(int expert, int64_t output, int64_t place,
                         WeightBlock& block) const {
    if (output >= outputs) return;
    const int64_t limit = Min(place + kCodeBlock, depth);
#pragma unroll
    for (int i = 0; i < kCodeBlock; ++i)
      if (place + i < limit) block[i] = factors.Code(expert, place + i, output);
    // A group may have any size, though most blocks lie in one.
    for (int first = 0; place + first < limit;) {
      const int64_t k = place + first;
      const shared::CodeTerms terms =
          factors.TermsOf(expert, factors.GroupOf(expert, k), output);
      const auto end =
          static_cast<int>(factors.EndOfGroup(expert, k, limit) - place);
#pragma unroll
      for (int i = 0; i < kCodeBlock; ++i)
        if (first <= i && i < end) block[i] = terms.WeightOf(block[i]);
      first = end;
    }
  }

  Factors factors;
  int64_t outputs;
  int64_t depth;
};

// `input` is [tokens, depth], of `Input`.
template <typename Input, typename Factors>
void MultiplyAligned(const Context& context, const Tensor& input,
                     const shared::AlignedProduct<Factors>& product) {
  // bfloat16 holds any int8. Their weights may have 16-bit integers as scales,
  // and so need a third part.
  constexpr bool kIsInt8 = std::is_same_v<Input, int8_t>;
  using T = std::conditional_t<kIsInt8, BFloat16, Input>;
  using Format = Decoded<LayoutCodes<Factors>, kIsInt8 ? 3 : 2>;
  const Tensor rows = Expand(
      Unsqueeze(input, 1),
      {input.size(0), static_cast<Tensor::Size>(product.top_k), input.size(1)});
  MultiplyTiles<T, TileShape<32, 64, 2>>(
      context,
      Problem<Input>(rows, product.blocks, product.outputs, product.depth),
      Format{{product.factors, product.outputs, product.depth}}, product);
}

}  // namespace infini::ops::nvidia::moe_tiles

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_TILES_ALIGNED_PRODUCT_CUH_
