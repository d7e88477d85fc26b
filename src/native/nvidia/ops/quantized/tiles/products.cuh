// A consumer warpgroup's main loop.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_TILES_PRODUCTS_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_TILES_PRODUCTS_CUH_

#include "native/nvidia/ops/quantized/tiles/stages.cuh"

namespace infini::ops::nvidia::tiles {

// Of a thread's two tokens in the tile, the first. The other is 8 later.
template <typename S>
__device__ int OwnToken() {
  return (threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4) % S::kTokens;
}

template <typename S>
class Products {
 public:
  using Sums = typename S::Sum[S::kOutputs / 8][4];

  __device__ Products(const Stages<S>& stages, const SliceScales<S>* scales,
                      Ring<S::kStages>& ring)
      : stages_(stages), scales_(scales), cursor_(ring) {
    if constexpr (S::kTakesTurns) {
      first_slice_ = warpgroup_;
      if (warpgroup_ == 1) cursor_.Advance();
    }
  }

  __device__ __forceinline__ void AddUp(Sums& totals, int slices) {
    if (first_slice_ < slices) {
      if constexpr (std::is_same_v<typename S::Code, int8_t>) {
        AddExactly(totals, slices);
      } else {
        AddAndPromote(totals, slices);
      }
    }
    if constexpr (S::kTakesTurns) first_slice_ ^= slices % 2;
  }

 private:
  static constexpr int kStep = S::kTakesTurns ? 2 : 1;

  // A slice's, for the thread's two tokens.
  struct OwnScales {
    __device__ float2 Of(int part) const {
      if constexpr (!S::kIsByBlock) return {1, 1};
      return {of_tokens.x * of_parts[part], of_tokens.y * of_parts[part]};
    }

    float2 of_tokens;
    float of_parts[S::kParts];
  };

  __device__ void Advance() {
#pragma unroll
    for (int i = 0; i < kStep; ++i) cursor_.Advance();
  }

  __device__ void Release(int stage) {
    if (S::kIsByBlock) return cursor_.ReleaseByEachLane(stage, true);
    cursor_.ReleaseToPair(stage);
  }

  __device__ __forceinline__ void AddExactly(Sums& totals, int slices) {
    int earlier = -1;
#pragma unroll 1
    for (int slice = first_slice_; slice < slices; slice += kStep, Advance()) {
      cursor_.AwaitFull();
      Start(totals, 0, true);
      // Held until its next turn, a stage would leave too few in flight.
      ptx::WaitForProducts<S::kTakesTurns ? 0 : 1>();
      if constexpr (S::kTakesTurns) earlier = cursor_.stage();
      if (earlier >= 0) cursor_.ReleaseToPair(earlier);
      earlier = cursor_.stage();
    }
    ptx::WaitForProducts<0>();
    if constexpr (!S::kTakesTurns) cursor_.ReleaseToPair(earlier);
    ptx::Pin(totals);
  }

  // The other warpgroup's products run while this one promotes.
  __device__ __forceinline__ void AddAndPromote(Sums& totals, int slices) {
    // With several parts, the products hide the latency of the barrier and of
    // the scales, but hold a stage longer.
    constexpr bool kAwaitsEarly = S::kParts > 1;
    float part[S::kPart / 8][4] = {};
    OwnScales next{};
    if (kAwaitsEarly) next = AwaitScales();
#pragma unroll 1
    for (int slice = first_slice_; slice < slices; slice += kStep) {
      OwnScales own = kAwaitsEarly ? next : AwaitScales();
#pragma unroll
      for (int i = 0; i < S::kParts; ++i) {
        Start(part, i * S::kPart, false);
        const int stage = cursor_.stage();
        const bool is_last = i + 1 == S::kParts;
        if (is_last) Advance();
        if (kAwaitsEarly && is_last && slice + 1 < slices) next = AwaitScales();
        ptx::WaitForProducts<0>();
        ptx::Pin(part);
        const float2 scales = own.Of(i);
        if (is_last) Release(stage);
#pragma unroll
        for (int j = 0; j < S::kPart / 2; ++j) {
          float& total = totals[i * S::kPart / 8 + j / 4][j % 4];
          total += part[j / 4][j % 4] * (j % 4 < 2 ? scales.x : scales.y);
          ptx::Pin(total);
        }
      }
    }
  }

  // A slice's products with as many outputs as `sums` has.
  template <int kTiles>
  __device__ __forceinline__ void Start(typename S::Sum (&sums)[kTiles][4],
                                        int first_output, bool adds) {
    const int first_token = S::kTakesTurns ? 0 : warpgroup_ * 64;
    const ptx::SharedMatrix tokens(stages_.tokens[cursor_.stage()].address() +
                                   first_token * kSliceDepth);
    const ptx::SharedMatrix weights(stages_.weights[cursor_.stage()].address());
    ptx::BeginProducts();
#pragma unroll
    for (int depth = 0; depth < kSliceDepth; depth += 32) {
      ptx::StartProduct<typename S::Code, 8 * kTiles>(
          sums, tokens.At(depth),
          weights.At(first_output * kSliceDepth + depth), adds || depth > 0);
    }
    ptx::EndProducts();
  }

  // Waits for the stage.
  __device__ OwnScales AwaitScales() {
    cursor_.AwaitFull();
    OwnScales own{};
    if constexpr (S::kIsByBlock) {
      const SliceScales<S>& scales = scales_[cursor_.stage()];
      own.of_tokens = {scales.of_tokens[OwnToken<S>()],
                       scales.of_tokens[OwnToken<S>() + 8]};
#pragma unroll
      for (int i = 0; i < S::kParts; ++i) own.of_parts[i] = scales.of_parts[i];
    }
    return own;
  }

  const Stages<S>& stages_;
  const SliceScales<S>* const scales_;
  RingCursor<S::kStages> cursor_;
  const int warpgroup_ = sm90::UniformWarpgroup();
  int first_slice_ = 0;  // Of the next tile.
};

}  // namespace infini::ops::nvidia::tiles

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_TILES_PRODUCTS_CUH_
