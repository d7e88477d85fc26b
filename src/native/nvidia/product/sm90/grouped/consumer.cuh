// The grouped skeleton's consumers.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_GROUPED_CONSUMER_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_GROUPED_CONSUMER_CUH_

#include "native/nvidia/product/sm90/grouped/results.cuh"
#include "native/nvidia/product/sm90/grouped/task.cuh"

namespace infini::ops::nvidia::sm90 {

template <typename Format, typename Epilogue, int kRoutes>
class GroupedConsumer : public GroupedWarp<Format, Epilogue, kRoutes> {
  using Warp = GroupedWarp<Format, Epilogue, kRoutes>;
  using typename Warp::Slices;
  using Warp::task_;
  using Results = GroupedResults<Format, Epilogue, kRoutes>;
  using Sums = typename Results::Sums;
  static constexpr bool kIsLarge = GroupedShape{kRoutes}.is_large();

 public:
  using Warp::Warp;

  __device__ __forceinline__ void Run() {
    this->ForEachTile([&](const GroupedTile& tile, Slices slices)
                          __attribute__((always_inline)) {
                            Consume(tile, slices);
                          });
  }

 private:
  __device__ void AwaitTokens() {
    this->AwaitStage();
    if (!task_.follows_product) ptx::PublishSharedStores();  // The gather's.
  }

  // Calls `body` with the narrowest wgmma that holds the tile's routes.
  template <int kWidth, typename Body>
  static __device__ __forceinline__ void WithWidth(int routes, Body body) {
    // A decoder is no faster for fewer, and has a loop for each width.
    constexpr int kLeast = Format::kDecodes ? 96
                           : kIsLarge       ? kRouteStep
                                            : kRoutes;
    constexpr int kNext = kWidth - (Format::kDecodes ? 32 : kRouteStep);
    if constexpr (kNext >= kLeast) {
      if (routes <= kNext) return WithWidth<kNext>(routes, body);
    }
    body(std::integral_constant<int, kWidth>());
  }

  template <int kWidth>
  __device__ __forceinline__ void Multiply(Sums& sums, int slices) {
    const int warpgroup = UniformWarpgroup();
#pragma unroll 1
    for (int i = 0; i < slices; ++i, this->Advance()) {
      AwaitTokens();
#pragma unroll
      for (int part = 0; part < Results::kParts; ++part)
        this->template StartProducts<kWidth>(sums[part], 2 * part + warpgroup,
                                             true);
      ptx::WaitForProducts<0>();
      this->Release(this->stage());
    }
  }

  // A slice is two batches, of two parts or two strips. Each is decoded while
  // the one before multiplies. None multiplies on into the next lap: with
  // several readers in the loop over tiles, ptxas would serialize wgmma.
  template <int kWidth, typename Reader>
  __device__ __forceinline__ void Multiply(Sums& sums, Slices slices,
                                           const Reader& reader) {
    static_assert(Results::kParts * Warp::kStrips == 2);
    const auto decode = [&](int slice, int batch) {
      return reader.DecodeStrip(this->WeightsOf(this->stage()),
                                slice * Warp::kSliceDepth,
                                batch % Warp::kStrips, batch % Results::kParts);
    };
    const auto start = [&](const auto& weights, int batch) {
      reader.template StartStrip<kWidth>(
          sums[batch % Results::kParts], weights, this->TokenMatrix(),
          batch % Warp::kStrips * Warp::kStripBytes);
    };
    const int last = slices.first + slices.count - 1;
    AwaitTokens();
    auto first = decode(slices.first, 0);
#pragma unroll 1
    for (int slice = slices.first; slice <= last; ++slice) {
      start(first, 0);
      start(decode(slice, 1), 1);
      const int stage = this->stage();
      this->Advance();
      if (slice < last) {
        AwaitTokens();
        ptx::WaitForProducts<1>();
        first = decode(slice + 1, 0);
      }
      ptx::WaitForProducts<0>();
      this->Release(stage);
    }
  }

  __device__ __forceinline__ void Consume(const GroupedTile& tile,
                                          Slices slices) {
    const int routes = __shfl_sync(~0U, tile.routes, 0);
    Sums sums{};
    const auto multiply = [&](const auto&... details)
        __attribute__((always_inline)) {
      WithWidth<kRoutes>(
          routes, [&](auto width) __attribute__((always_inline)) {
            // Sums of its own become registers before they are inlined, which
            // compiles much faster.
            Sums own{};
            Multiply<width>(own, details...);
#pragma unroll
            for (auto& part : own) ptx::Pin(part);
            memcpy(sums, own, sizeof(own));
          });
    };
    // A decoder leaves no registers for terms that are fetched early.
    if constexpr (Format::kDecodes) {
      task_.weight.WithReader([&](const auto& reader) __attribute__((
          always_inline)) { multiply(slices, reader); });
    }
    Results results(task_.weight, task_.epilogue, task_.scheduler.routes, tile,
                    this->header_.strip);
    if constexpr (!Format::kDecodes) multiply(slices.count);
    results.Store(sums);
  }
};

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_GROUPED_CONSUMER_CUH_
