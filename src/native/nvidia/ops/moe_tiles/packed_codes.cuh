// Our packed weights, as the `Codes` of a decoded format.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_TILES_PACKED_CODES_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_TILES_PACKED_CODES_CUH_

#include "native/nvidia/ops/moe_tiles/formats.cuh"
#include "native/shared/for_each.cuh"
#include "native/shared/strided.h"
#include "ops/moe/expert_weights.h"

namespace infini::ops::nvidia::moe_tiles {

struct PackedCodes {
  // `Decode` loads whole words.
  static bool AreAligned(const ExpertWeights& weights) {
    const Tensor& codes = weights.parts[1];
    return cuda::StartsPack<4>(static_cast<const uint8_t*>(codes.data())) &&
           (weights.experts() == 1 || codes.stride(0) % 4 == 0);
  }

  __device__ bool is_in_order() const { return channels == nullptr; }

  __device__ int64_t ChannelAt(int expert, int64_t place) const {
    return channels[expert * experts.At(0).depth() + place];
  }

  __device__ void Decode(int expert, int64_t output, int64_t place,
                         WeightBlock& block) const {
    const PackedWeight weight = experts.At(expert);
    if (output >= weight.rows || place >= weight.depth()) return;
    const GroupTerms<float> terms = weight.TermsAt(output, place);
    DecodeAs<CodeType::kInt4, CodeType::kInt5, CodeType::kInt6, CodeType::kInt8,
             CodeType::kE4M3, CodeType::kE2M1>(weight, output, place, terms,
                                               block);
  }

  PackedExperts experts;
  const int32_t* channels;  // From `ListChannels`, unless they are in order.

 private:
  template <CodeType kType, CodeType... kOthers>
  static __device__ void DecodeAs(PackedWeight weight, int64_t output,
                                  int64_t place, const GroupTerms<float>& terms,
                                  WeightBlock& block) {
    if constexpr (sizeof...(kOthers) > 0) {
      if (weight.type != kType)
        return DecodeAs<kOthers...>(weight, output, place, terms, block);
    }
    weight.type = kType;  // As a constant, it leaves no branch below.
    constexpr int kBits = BitsOf(kType);
    const int within = BlockOf(kBits) > kCodeBlock ? place & kCodeBlock : 0;
    // `QuadAt` would load each word a byte at a time.
    const auto word_at = [&](int i) {
      return *reinterpret_cast<const uint32_t*>(
          weight.WordAt(output, place - within, i));
    };
#pragma unroll
    for (int first = 0; first < kCodeBlock; first += 4) {
      const uint32_t quad = UnpackQuad(kBits, (within + first) / 4, word_at);
#pragma unroll
      for (int i = 0; i < 4; ++i)
        block[first + i] = weight.Dequantize(quad, i, terms);
    }
  }
};

struct ClearChannel {
  INFINI_OPS_HOST_DEVICE void operator()(int64_t i) const { channels[i] = -1; }

  int32_t* channels;
};

struct PlaceChannel {
  INFINI_OPS_HOST_DEVICE void operator()(int64_t expert) const {
    const int64_t channel = shared::TakeLast(expert, experts.At(0).inputs);
    const PackedWeight weight = experts.At(expert);
    const int64_t place = weight.PlaceOf(channel);
    if (InRange(place, weight.depth()))
      channels[expert * weight.depth() + place] = static_cast<int32_t>(channel);
  }

  PackedExperts experts;
  int32_t* channels;
};

// Fills `channels` [E, depth] with the input's channel that each place meets,
// or -1. Then the inputs are reordered, and the codes are read as they lie.
inline void ListChannels(const Context& context, const PackedExperts& experts,
                         const Tensor& channels) {
  int32_t* const data = channels.data<int32_t>();
  shared::ForEachItem(context, Numel(channels), ClearChannel{data});
  shared::ForEachItem(context, Extent(channels, 0) * experts.At(0).inputs,
                      PlaceChannel{experts, data});
}

}  // namespace infini::ops::nvidia::moe_tiles

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_TILES_PACKED_CODES_CUH_
