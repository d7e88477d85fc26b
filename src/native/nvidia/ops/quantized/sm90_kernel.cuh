// The W8A8 product on Hopper. Persistent blocks take tiles of 128 rows in turn.
// A producer warp streams slices of both factors through a ring with TMA, and
// two consumer warpgroups run wgmma on 64 rows each. The blocks of a cluster
// take tiles one above the other, and multicast the columns that they share.
// Bound by memory with few rows, and else by the L2 cache or the tensor cores.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_SM90_KERNEL_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_SM90_KERNEL_CUH_

#include "native/cuda/device/pack.cuh"
#include "native/cuda/launch.cuh"
#include "native/nvidia/ptx/tma.cuh"
#include "native/nvidia/ptx/wgmma.cuh"
#include "native/nvidia/tile/ring.cuh"
#include "native/nvidia/tile/strips.cuh"
#include "native/shared/ops/matmul/scaling.h"

namespace infini::ops::nvidia::sm90::int8 {

inline constexpr int kRows = 128;
inline constexpr int kDepth = kSwizzledBytes;
inline constexpr int kConsumerWarps = 8;
inline constexpr int kConsumers = 32 * kConsumerWarps;
inline constexpr int kThreads = kConsumers + 32;

struct Task {
  // TMA is slow to fill in rows that do not exist. So a tile has no
  // more than the output, and the last one overlaps the one before it.
  __device__ int tile_rows() const { return Min(rows, kRows); }

  CUtensorMap a;
  CUtensorMap b;
  shared::Scaling scaling;
  void* out;
  int64_t out_stride;
  int rows;
  int columns;
  int slices;
};

template <typename T, int kColumns, int kCluster>
class Block {
 public:
  struct Slices {
    Strips<int8_t, kRows, kDepth> a;
    Strips<int8_t, kColumns, kDepth> b;
  };
  static constexpr int kStages = (192 << 10) / sizeof(Slices);
  static constexpr int kPack = cuda::kFullPack<T>;
  static constexpr int kStripColumns = 8 * kPack;

  struct Shared {
    Slices stages[kStages];
    T strips[kConsumerWarps][16][kStripColumns + kPack];
    float2 scales_and_biases[kColumns];
    Ring<kStages> ring;
  };

  __device__ Block(const Task& task, Shared& shared)
      : task_(task), shared_(shared), cursor_(shared.ring) {}

  __device__ void Run() {
    if (threadIdx.x == 0) shared_.ring.Initialize(kCluster * kConsumerWarps);
    if (threadIdx.x == kConsumers) {
      ptx::PrefetchMap(task_.a);
      ptx::PrefetchMap(task_.b);
    }
    ptx::PublishSharedStores();
    kCluster > 1 ? ptx::SyncCluster() : __syncthreads();
    cuda::AwaitEarlierKernels();
    if (threadIdx.x < kConsumers) {
      ForEachTile([&](int row, int column) { Consume(row, column); });
    } else if (threadIdx.x == kConsumers) {
      ForEachTile([&](int row, int column) { Produce(row, column); });
    }
    // The others still arrive at this block's barriers.
    if constexpr (kCluster > 1) ptx::SyncCluster();
  }

 private:
  using Sums = int32_t[kColumns / 8][4];

  static __device__ int Rank() { return blockIdx.x % kCluster; }

  // Calls `body(first_row, first_column)`. Tiles go column by column through a
  // band of rows, which stays in the L2 cache.
  template <typename Body>
  __device__ void ForEachTile(Body body) const {
    constexpr int kBand = 2048 / (kCluster * kRows);
    const int down = CeilDiv(task_.rows, kCluster * kRows);
    const int across = CeilDiv(task_.columns, kColumns);
    for (int tile = blockIdx.x / kCluster; tile < down * across;
         tile += gridDim.x / kCluster) {
      const int top = tile / across / kBand * kBand;
      const int height = Min(kBand, down - top);
      const int in_band = tile - top * across;
      const int row = ((top + in_band % height) * kCluster + Rank()) * kRows;
      body(Min(row, task_.rows - task_.tile_rows()),
           in_band / height * kColumns);
    }
  }

  __device__ void Produce(int row, int column) {
    const uint64_t policy = ptx::CachePolicy(false);
    const int own = Rank() * kColumns / kCluster;
    for (int slice = 0; slice < task_.slices; ++slice, cursor_.Advance()) {
      ptx::Barrier& full = cursor_.AwaitEmpty();
      Slices& to = shared_.stages[cursor_.stage()];
      const int pair = slice * kDepth / 2;
      full.ArriveExpecting((task_.tile_rows() + kColumns) * kDepth);
      ptx::LoadBox(to.a.elements, task_.a, {pair, row, 0, 0}, full, policy);
      ptx::LoadBoxForAll<kCluster>(to.b.elements[0][own], task_.b,
                                   {pair, column + own, 0, 0}, full, policy);
    }
  }

  __device__ void Consume(int row, int column) {
    const shared::Scaling& scaling = task_.scaling;
    const int own_column = Min<int>(column + threadIdx.x, task_.columns - 1);
    const float2 scale_and_bias{scaling.ColumnScale(own_column),
                                scaling.Bias(own_column)};
    const int warp_row = row + threadIdx.x / 32 * 16;
    const int own_row = warp_row + threadIdx.x % 32 / 4;
    const float row_scales[] = {
        scaling.RowScale(Min(own_row, task_.rows - 1)),
        scaling.RowScale(Min(own_row + 8, task_.rows - 1))};
    Sums sums;
    Multiply(sums);
    ptx::SyncThreads<kConsumers>(1);
    if (threadIdx.x < kColumns)
      shared_.scales_and_biases[threadIdx.x] = scale_and_bias;
    ptx::SyncThreads<kConsumers>(1);
#pragma unroll
    for (int first = 0; first < kColumns; first += kStripColumns) {
      FillStrip(sums, row_scales, first);
      __syncwarp();
      StoreStrip(warp_row, column + first);
      __syncwarp();
    }
  }

  __device__ void Multiply(Sums& sums) {
    int earlier = 0;
    for (int slice = 0; slice < task_.slices; ++slice, cursor_.Advance()) {
      cursor_.AwaitFull();
      const Slices& from = shared_.stages[cursor_.stage()];
      const ptx::SharedMatrix a(ptx::SharedAddress(
          from.a.elements[0][threadIdx.x / ptx::kWarpgroupSize * 64]));
      const ptx::SharedMatrix b(from.b.address());
      ptx::BeginProducts();
#pragma unroll
      for (int first = 0; first < kDepth; first += 32) {
        ptx::StartByteProduct<kColumns>(sums, a.At(first), b.At(first),
                                        slice + first > 0);
      }
      ptx::EndProducts();
      ptx::WaitForProducts<1>();
      if (slice > 0) cursor_.template ReleaseToAll<kCluster>(earlier);
      earlier = cursor_.stage();
    }
    ptx::WaitForProducts<0>();
    cursor_.template ReleaseToAll<kCluster>(earlier);
#pragma unroll
    for (int i = 0; i < kColumns / 2; ++i) ptx::Pin(sums[i / 4][i % 4]);
  }

  // A warp's results pass through a strip, and so leave in whole cache lines.
  __device__ auto& OwnStrip() { return shared_.strips[threadIdx.x / 32]; }

  __device__ void FillStrip(const Sums& sums, const float (&row_scales)[2],
                            int first) {
    const int lane = threadIdx.x % 32;
    cuda::Pack<T, 2> pairs[kPack][2];
#pragma unroll
    for (int i = 0; i < 4 * kPack; ++i) {
      const float2 both =
          shared_.scales_and_biases[first + i / 4 * 8 + lane % 4 * 2 + i % 2];
      const auto sum = static_cast<float>(sums[first / 8 + i / 4][i % 4]);
      pairs[i / 4][i / 2 % 2].Set(
          i % 2, sum * row_scales[i / 2 % 2] * both.x + both.y);
    }
#pragma unroll
    for (int i = 0; i < 2 * kPack; ++i) {
      cuda::StorePack(
          pairs[i / 2][i % 2],
          &OwnStrip()[i % 2 * 8 + lane / 4][i / 2 * 8 + lane % 4 * 2]);
    }
  }

  __device__ void StoreStrip(int first_row, int first_column) {
    const int column = threadIdx.x % 8 * kPack;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int row = 4 * i + threadIdx.x % 32 / 8;
      const auto pack = cuda::LoadPack<kPack>(&OwnStrip()[row][column]);
      T* const line =
          static_cast<T*>(task_.out) + (first_row + row) * task_.out_stride;
      if (first_row + row < task_.rows && first_column + column < task_.columns)
        cuda::StorePack(pack, line + first_column + column);
    }
  }

  const Task& task_;
  Shared& shared_;
  RingCursor<kStages> cursor_;
};

template <typename T, int kColumns, int kCluster>
__global__ void __launch_bounds__(kThreads, 1) __cluster_dims__(kCluster)
    ScaledProductKernel(const __grid_constant__ Task task) {
  using Own = Block<T, kColumns, kCluster>;
  extern __shared__ __align__(1024) char shared_bytes[];
  Own(task, *reinterpret_cast<typename Own::Shared*>(shared_bytes)).Run();
}

}  // namespace infini::ops::nvidia::sm90::int8

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_SM90_KERNEL_CUH_
