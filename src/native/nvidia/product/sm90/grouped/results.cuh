// The end of a grouped tile. Its sums lie transposed, so they are rounded into
// a strip of shared memory, a few routes at a time. There a gate finds its
// partner, and a route's outputs leave together.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_GROUPED_RESULTS_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_GROUPED_RESULTS_CUH_

#include "native/nvidia/product/grouped_scheduler.h"
#include "native/nvidia/product/sm90/grouped/shape.h"
#include "native/nvidia/product/sm90/main_loop.cuh"

namespace infini::ops::nvidia::sm90 {

template <typename Format, typename Epilogue, int kRoutes>
class GroupedResults {
  static constexpr GroupedShape kShape{kRoutes};
  static constexpr int kRows = kShape.rows();

 public:
  // A warp has 16 of each part's rows.
  static constexpr int kParts = kRows / kMostRows;
  using Sums = float[kParts][kRoutes / 8][4];

  __device__ GroupedResults(const Format& weight, const Epilogue& epilogue,
                            const RouteTiles& routes, const GroupedTile& tile,
                            char* strip)
      : epilogue_(epilogue),
        routes_(routes),
        tile_(tile),
        strip_(strip),
        next_route_(RouteOfLane(0)) {
#pragma unroll
    for (int i = 0; i < 2 * kParts; ++i) {
      const int row =
          epilogue.WeightRowOf(tile.first_output, OwnRow(i / 2, i % 2), kRows);
      biases_[i / 2][i % 2] =
          tile.split == 0 ? epilogue.BiasOf(tile.expert, row) : 0;
      if constexpr (Format::kDecodes)
        factors_[i / 2][i % 2] =
            weight.FactorOf(tile.expert * epilogue.rows() + row);
    }
  }

  // The loop is rolled, so that its code stays in the instruction cache.
  __device__ __forceinline__ void Store(Sums& sums) {
#pragma unroll 1
    for (int first = 0; first < tile_.routes; first += kStripRoutes) {
      const int route = next_route_;
      next_route_ = RouteOfLane(first + kStripRoutes);
      ptx::SyncThreads<kConsumers>(kConsumerBarrier);
#pragma unroll
      for (int constant = 0; constant < kRoutes; constant += kStripRoutes) {
        if (constant == first) FillStrip(sums, constant, route);
      }
      ptx::SyncThreads<kConsumers>(kConsumerBarrier);
      // The next product takes gated results in the routes' sorted order.
      epilogue_.gated()
          ? EmptyStrip<2>(tile_.first + first + Lane(), tile_.routes - first)
          : EmptyStrip<1>(route, tile_.routes - first);
    }
  }

 private:
  using Out = typename Format::Input;

  static constexpr int kStripRoutes = kShape.strip_routes();
  static constexpr int kRowBytes = kShape.strip_row_bytes();
  static constexpr int kRun = sizeof(uint4) / sizeof(Out);

  static __device__ int Lane() { return threadIdx.x % 32; }

  static __device__ int FirstRow(int part) {
    return part * kMostRows + threadIdx.x / 32 * 16;
  }

  // Of the tile. A decoder gives a lane two neighbours.
  static __device__ int OwnRow(int part, int i) {
    return FirstRow(part) +
           (Format::kDecodes ? Lane() / 4 * 2 + i : Lane() / 4 + 8 * i);
  }

  __device__ int RouteOfLane(int first) const {
    return routes_.sorted[tile_.first + Min(first + Lane(), tile_.routes - 1)];
  }

  __device__ float FactorOf(int part, int i) const {
    return Format::kDecodes ? factors_[part][i] : 1;
  }

  __device__ char* InStrip(int route, int row) const {
    return strip_ + route * kRowBytes + row * sizeof(Out);
  }

  // Each lane gives the scale of one of the strip's routes.
  static __device__ __forceinline__ void Scale(Sums& sums, int first,
                                               float given) {
#pragma unroll
    for (int i = 0; i < kStripRoutes / 4; ++i) {
      const float scale =
          __shfl_sync(~0U, given, i / 2 * 8 + Lane() % 4 * 2 + i % 2);
#pragma unroll
      for (int j = 0; j < 2 * kParts; ++j)
        sums[j / 2][first / 8 + i / 2][j % 2 * 2 + i % 2] *= scale;
    }
  }

  __device__ __forceinline__ void FillStrip(Sums& sums, int first,
                                            int route_of_lane) const {
    if (epilogue_.scales_routes())
      Scale(sums, first, epilogue_.ScaleOf(route_of_lane));
#pragma unroll
    for (int i = 0; i < kParts * kStripRoutes / 16; ++i)
      FillRows(sums, i % kParts, first, i / kParts * 16);
  }

  // With the warp's 16 rows of a part, for 16 of the strip's routes.
  __device__ __forceinline__ void FillRows(const Sums& sums, int part,
                                           int first, int route) const {
    const auto result = [&](int i) {
      const int row = i / 2 % 2;
      return sums[part][(first + route) / 8 + i / 4][i % 4] *
                 FactorOf(part, row) +
             biases_[part][row];
    };
    const auto pair = [&](int i, int j) {
      return ptx::NarrowPair<Out>(result(i), result(j));
    };
    if constexpr (Format::kDecodes) {
#pragma unroll
      for (const int i : {0, 1, 4, 5}) {
        *reinterpret_cast<uint32_t*>(InStrip(
            route + i / 4 * 8 + Lane() % 4 * 2 + i % 2, OwnRow(part, 0))) =
            pair(i, i + 2);
      }
    } else {
      ptx::StoreTransposedMatrices(
          {pair(0, 1), pair(2, 3), pair(4, 5), pair(6, 7)},
          ptx::SharedAddress(InStrip(route + Lane() / 16 * 8 + Lane() % 8,
                                     FirstRow(part) + (Lane() & 8))));
    }
  }

  // A thread takes a run of outputs, each of which has `kSides` rows, for some
  // routes. Each lane gives one route's row of the output.
  template <int kSides>
  __device__ __forceinline__ void EmptyStrip(int row_of_lane,
                                             int routes) const {
    constexpr int kRuns = kRows / kSides / kRun;
    constexpr int kAtOnce = kConsumers / kRuns;
    constexpr int kOwnRoutes = CeilDiv(kStripRoutes, kAtOnce);
    const int output = threadIdx.x % kRuns * kRun;
    const auto own = [](int i) -> int {
      return i * kAtOnce + threadIdx.x / kRuns;
    };
    const auto run_at = [&](int i, int row) {
      return *reinterpret_cast<const uint4*>(
          InStrip(own(i) % kStripRoutes, row));
    };
    uint4 runs[kOwnRoutes];
    if constexpr (kSides == 2) {
      epilogue_.Gate(runs, output, kRows, run_at);
    } else {
#pragma unroll
      for (int i = 0; i < kOwnRoutes; ++i) runs[i] = run_at(i, output);
    }
#pragma unroll
    for (int i = 0; i < kOwnRoutes; ++i) {
      const int out_row = __shfl_sync(~0U, row_of_lane, own(i));
      if (own(i) < routes && tile_.first_output + output < epilogue_.outputs())
        epilogue_.Store(out_row, tile_.split, tile_.first_output + output,
                        runs[i]);
    }
  }

  const Epilogue& epilogue_;
  const RouteTiles& routes_;
  const GroupedTile& tile_;
  char* const strip_;
  int next_route_;
  float biases_[kParts][2];
  float factors_[kParts][2];
};

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_GROUPED_RESULTS_CUH_
