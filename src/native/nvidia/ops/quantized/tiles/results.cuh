// The end of a tile. Each warp scales the sums of its 16 tokens, and they leave
// a strip at a time, through shared memory and TMA.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_TILES_RESULTS_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_TILES_RESULTS_CUH_

#include "native/nvidia/ops/quantized/scaling.h"
#include "native/nvidia/ops/quantized/tiles/products.cuh"
#include "native/nvidia/product/runs.cuh"

namespace infini::ops::nvidia::tiles {

inline constexpr int kWarpTokens = 16;

// A warp fills one while the other is stored.
using ResultStrips = Strips<char, kWarpTokens, kSwizzledBytes>[2];

struct Output {
  CUtensorMap map;
  Scaling scaling;
  int tokens;
  int outputs;
};

template <typename S>
class Results {
 public:
  // Each warp has its own `strips`, and a warpgroup shares the `output_scales`.
  __device__ Results(const Output& output, ResultStrips* strips,
                     float* output_scales)
      : output_(output), all_strips_(strips), output_scales_(output_scales) {}

  // Ahead of the sums, which hide the wait.
  __device__ void FetchTerms(TileCorner tile) {
    tile = OwnCorner(tile);
    const Scaling& scaling = output_.scaling;
    if constexpr (!S::kIsByBlock) {
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        token_scales_[i] = scaling.RowScale(TokenOf(tile, i));
        fetched_scales_[i] = scaling.ColumnScale(
            Min(tile.first_output + FetchedOutput(i), output_.outputs - 1));
      }
    }
    if (const shared::Floats<2>& bias = scaling.bias()) {
      const int size = bias.elements.dtype == DataType::kFloat32 ? 4 : 2;
      // A 128-byte line for each lane of a token.
      const int output =
          Min<int>(tile.first_output + threadIdx.x % 4 * S::kOwnOutputs / 4,
                   output_.outputs - 1);
#pragma unroll
      for (int i = 0; i < 2; ++i)
        cuda::PrefetchLine(static_cast<char*>(bias.elements.data) +
                           bias.OffsetOf(TokenOf(tile, i), output) * size);
    }
  }

  __device__ __forceinline__ void Finish(
      TileCorner tile, const typename Products<S>::Sums& sums) {
    if constexpr (S::kTakesTurns) {
      Sums own;
      AddTurns(sums, own);
      Store(OwnCorner(tile), own);
    } else {
      Store(tile, sums);
    }
  }

 private:
  using Sum = typename S::Sum;
  using Sums = Sum[S::kOwnOutputs / 8][4];

  static __device__ TileCorner OwnCorner(TileCorner tile) {
    if (S::kTakesTurns)
      tile.first_output += threadIdx.x / ptx::kWarpgroupSize * S::kOwnOutputs;
    return tile;
  }

  // Two warps with the same tokens swap halves of their sums, through their
  // strips.
  __device__ __forceinline__ void AddTurns(
      const typename Products<S>::Sums& sums, Sums& own) const {
    constexpr int kTiles = S::kOwnOutputs / 8;
    using Tiles = cuda::Pack<Sum, 4>[kTiles][32];
    static_assert(sizeof(Tiles) <= sizeof(ResultStrips));
    const int warp = threadIdx.x / 32;
    const int lane = threadIdx.x % 32;
    const bool is_second = warp >= 4;
    const auto meet = [&] {
      ptx::SyncThreads<64>(sm90::kConsumerBarrier + 2 + warp % 4);
    };
    if (lane == 0) ptx::WaitForStores();
    meet();
    auto& theirs = reinterpret_cast<Tiles&>(all_strips_[warp ^ 4]);
#pragma unroll
    for (int i = 0; i < kTiles; ++i) {
      cuda::Pack<Sum, 4> given;
#pragma unroll
      for (int j = 0; j < 4; ++j) {
        given.items[j] = is_second ? sums[i][j] : sums[kTiles + i][j];
        own[i][j] = is_second ? sums[kTiles + i][j] : sums[i][j];
      }
      theirs[i][lane] = given;
    }
    meet();
#pragma unroll
    for (int i = 0; i < kTiles; ++i) {
      const auto taken = reinterpret_cast<Tiles&>(strips_)[i][lane];
#pragma unroll
      for (int j = 0; j < 4; ++j) own[i][j] += taken.items[j];
    }
  }

  __device__ __forceinline__ void Store(TileCorner tile, const Sums& sums) {
    if constexpr (!S::kIsByBlock) {
      SyncWarpgroup();
#pragma unroll
      for (int i = 0; i < 2; ++i)
        output_scales_[FetchedOutput(i)] = fetched_scales_[i];
      SyncWarpgroup();
    }
    const DataType dtype = output_.scaling.out().elements.dtype;
    if (dtype == DataType::kFloat32) return StoreAs<float>(tile, sums);
    dtype == DataType::kFloat16 ? StoreAs<Float16>(tile, sums)
                                : StoreAs<BFloat16>(tile, sums);
  }

  // A thread has two neighbouring outputs of each 8, for each of its tokens.
  template <typename Out>
  struct Biases {
    static constexpr int kWidth = kSwizzledBytes / sizeof(Out);
    using Bits = std::conditional_t<sizeof(Out) == 2, uint32_t, uint2>;

    Bits pairs[kWidth / 8][2];
  };

  static __device__ void SyncWarpgroup() {
    ptx::SyncThreads<ptx::kWarpgroupSize>(sm90::kConsumerBarrier +
                                          threadIdx.x / ptx::kWarpgroupSize);
  }

  static __device__ int FetchedOutput(int i) {
    return i * ptx::kWarpgroupSize + threadIdx.x % ptx::kWarpgroupSize;
  }

  static __device__ int OwnOutput() { return threadIdx.x % 4 * 2; }

  __device__ int TokenOf(TileCorner tile, int i) const {
    return Min(tile.first_token + OwnToken<S>() + 8 * i, output_.tokens - 1);
  }

  template <typename Out>
  __device__ Biases<Out> FetchBiases(TileCorner tile, int first) const {
    using Bits = typename Biases<Out>::Bits;
    Biases<Out> biases{};
    const shared::Floats<2>& bias = output_.scaling.bias();
    if (!bias) return biases;
    const int output = tile.first_output + first + OwnOutput();
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      const Out* const row = static_cast<Out*>(bias.elements.data) +
                             TokenOf(tile, i) * bias.strides[0] + output;
#pragma unroll
      for (int j = 0; j < biases.kWidth; j += 8) {
        if (output + j < output_.outputs)
          biases.pairs[j / 8][i] = *reinterpret_cast<const Bits*>(row + j);
      }
    }
    return biases;
  }

  template <typename Out>
  __device__ __forceinline__ void StoreAs(TileCorner tile, const Sums& sums) {
    constexpr int kWidth = Biases<Out>::kWidth;
    const bool is_first_lane = threadIdx.x % 32 == 0;
    Biases<Out> next = FetchBiases<Out>(tile, 0);
#pragma unroll
    for (int first = 0; first < S::kOwnOutputs; first += kWidth, strip_ ^= 1) {
      const Biases<Out> biases = next;
      if (first + kWidth < S::kOwnOutputs)
        next = FetchBiases<Out>(tile, first + kWidth);
      if (is_first_lane) ptx::WaitForStores<1>();
      __syncwarp();
      FillStrip(sums, first, biases);
      ptx::PublishSharedStores();
      __syncwarp();
      if (is_first_lane) {
        ptx::StoreBox(&strips_[strip_], output_.map,
                      {tile.first_output + first,
                       tile.first_token + OwnToken<S>(), 0, 0});
      }
    }
  }

  template <typename Out>
  __device__ __forceinline__ void FillStrip(const Sums& sums, int first,
                                            const Biases<Out>& biases) {
    const int token = threadIdx.x % 32 / 4;
#pragma unroll
    for (int j = 0; j < biases.kWidth; j += 8) {
      const int output = j + OwnOutput();
      const float2 scales = S::kIsByBlock
                                ? float2{1, 1}
                                : *reinterpret_cast<const float2*>(
                                      &output_scales_[first + output]);
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        const auto* const pair = &sums[(first + j) / 8][2 * i];
        const auto bias = BitCast<cuda::Pack<Out, 2>>(biases.pairs[j / 8][i]);
        char* const to =
            &strips_[strip_]
                 .elements[0][token + 8 * i][output * sizeof(Out) ^ token * 16];
        StoreRun<2>({static_cast<float>(pair[0]) * token_scales_[i] * scales.x +
                         bias[0],
                     static_cast<float>(pair[1]) * token_scales_[i] * scales.y +
                         bias[1]},
                    reinterpret_cast<Out*>(to));
      }
    }
  }

  const Output& output_;
  ResultStrips* const all_strips_;
  ResultStrips& strips_ = all_strips_[threadIdx.x / 32];
  float* const output_scales_;
  int strip_ = 0;
  float token_scales_[2] = {1, 1};
  float fetched_scales_[2];
};

}  // namespace infini::ops::nvidia::tiles

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_TILES_RESULTS_CUH_
