// The int8 product on Hopper. Each block stays on its multiprocessor and takes
// tiles of 128 by 256 in turn. One warp streams slices of both factors through
// a ring, and two warpgroups multiply 64 rows each. Bound by the L2 cache.

#include "core/views.h"
#include "native/cuda/device/pack.cuh"
#include "native/cuda/launch.cuh"
#include "native/nvidia/ops/quantized/sm90.h"
#include "native/nvidia/ptx/tma.cuh"
#include "native/nvidia/ptx/wgmma.cuh"
#include "native/nvidia/ring.cuh"
#include "native/nvidia/tensor_map.h"
#include "native/shared/ops/matmul/scaling.h"

namespace infini::ops::nvidia::sm90 {

namespace {

constexpr int kRows = 128;
constexpr int kColumns = 256;
constexpr int kDepth = 128;
constexpr int kStages = 4;
constexpr int kConsumers = 2 * ptx::kWarpgroupSize;

struct Shared {
  struct alignas(1024) Slices {
    int8_t a[kRows][kDepth];
    int8_t b[kColumns][kDepth];
  } stages[kStages];
  float2 scales_and_biases[kColumns];
  Ring<kStages> ring;
};

struct Task {
  // Calls `body(first_row, first_column)` on this block's tiles.
  template <typename Body>
  __device__ void ForEachTile(Body body) const {
    const int down = CeilDiv(rows, kRows);
    for (int tile = blockIdx.x; tile < tiles; tile += gridDim.x)
      body(tile % down * kRows, tile / down * kColumns);
  }

  CUtensorMap a;
  CUtensorMap b;
  shared::Scaling scaling;
  void* out;
  int64_t out_stride;
  int rows;
  int columns;
  int slices;
  int tiles;
};

__device__ void Produce(const Task& task, Shared& shared) {
  RingCursor cursor(shared.ring);
  const uint64_t policy = ptx::CachePolicy(false);
  task.ForEachTile([&](int row, int column) {
    for (int slice = 0; slice < task.slices; ++slice, cursor.Advance()) {
      ptx::Barrier& full = cursor.AwaitEmpty();
      Shared::Slices& to = shared.stages[cursor.stage()];
      full.ArriveExpecting(sizeof(to));
      ptx::LoadBox(to.a, task.a, {slice * kDepth / 2, row, 0, 0}, full, policy);
      ptx::LoadBox(to.b, task.b, {slice * kDepth / 2, column, 0, 0}, full,
                   policy);
    }
  });
}

using Sums = int32_t[kColumns / 8][4];

__device__ void MultiplyTile(const Task& task, Shared& shared,
                             RingCursor<kStages>& cursor, Sums& sums) {
  int earlier = 0;
  for (int slice = 0; slice < task.slices; ++slice, cursor.Advance()) {
    cursor.AwaitFull();
    const Shared::Slices& from = shared.stages[cursor.stage()];
    const ptx::SharedMatrix a(
        ptx::SharedAddress(from.a[threadIdx.x / ptx::kWarpgroupSize * 64]));
    const ptx::SharedMatrix b(ptx::SharedAddress(from.b));
    ptx::BeginProducts();
#pragma unroll
    for (int i = 0; i < kDepth / 32 * 2; ++i) {
      const int first = i / 2 * 32;
      ptx::StartByteProduct(sums + i % 2 * 16, a.At(first),
                            b.At(i % 2 * 128 * kDepth + first),
                            slice + first > 0);
    }
    ptx::EndProducts();
    ptx::WaitForProducts<1>();
    if (slice > 0) cursor.Release(earlier);
    earlier = cursor.stage();
  }
  ptx::WaitForProducts<0>();
  cursor.Release(earlier);
#pragma unroll
  for (int i = 0; i < kColumns / 2; ++i) ptx::Pin(sums[i / 4][i % 4]);
}

template <typename T>
__device__ void StoreTile(const Task& task, const Shared& shared, int first_row,
                          int first_column, const Sums& sums) {
#pragma unroll
  for (int own = 0; own < 2; ++own) {
    const int row =
        first_row + threadIdx.x / 32 * 16 + own * 8 + threadIdx.x % 32 / 4;
    if (row >= task.rows) return;
    const float scale = task.scaling.RowScale(row);
    T* const out =
        static_cast<T*>(task.out) + row * task.out_stride + first_column;
#pragma unroll
    for (int tile = 0; tile < kColumns / 8; ++tile) {
      const int column = tile * 8 + threadIdx.x % 4 * 2;
      cuda::Pack<T, 2> pair;
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        const float2 both = shared.scales_and_biases[column + i];
        pair.Set(i,
                 static_cast<float>(sums[tile][2 * own + i]) * scale * both.x +
                     both.y);
      }
      if (first_column + column < task.columns)
        cuda::StorePack(pair, out + column);
    }
  }
}

template <typename T>
__global__ void __launch_bounds__(kConsumers + 32, 1)
    ScaledProductKernel(const __grid_constant__ Task task) {
  extern __shared__ __align__(1024) char shared_bytes[];
  auto& shared = *reinterpret_cast<Shared*>(shared_bytes);
  if (threadIdx.x == 0) shared.ring.Initialize(kConsumers / 32);
  ptx::PublishSharedStores();
  __syncthreads();
  cuda::AwaitEarlierKernels();
  if (threadIdx.x == kConsumers) Produce(task, shared);
  if (threadIdx.x >= kConsumers) return;

  RingCursor cursor(shared.ring);
  Sums sums;
  task.ForEachTile([&](int row, int column) {
    const int own = Min<int>(column + threadIdx.x, task.columns - 1);
    const float2 both{task.scaling.ColumnScale(own), task.scaling.Bias(own)};
    MultiplyTile(task, shared, cursor, sums);
    ptx::SyncThreads<kConsumers>(1);
    shared.scales_and_biases[threadIdx.x] = both;
    ptx::SyncThreads<kConsumers>(1);
    StoreTile<T>(task, shared, row, column, sums);
  });
}

// Rows of `a`, or columns of `b`, with each two bytes as an element.
CUtensorMap MapOf(const Tensor& lines, int box) {
  const int64_t stride =
      (lines.size(0) > 1 ? lines.stride(0) : Extent(lines, 1)) / 2;
  return MapOfHalves(lines.data(),
                     {{static_cast<int>(lines.size(1) / 2), 1, kDepth / 2},
                      {static_cast<int>(lines.size(0)), stride, box},
                      {1, 8, 1},
                      {1, 8, 1}});
}

bool IsMappable(const Tensor& lines) {
  return lines.size(0) < 1 << 30 &&
         (lines.size(0) == 1 ||
          InRange(lines.stride(0) - 1, kLargestMapStride - 1));
}

}  // namespace

bool TryScaledProduct(const Context& context, const CutlassScaledMmArgs& args) {
  const Tensor columns = args.b.T();
  const int64_t tiles =
      CeilDiv(Extent(args.a, 0), kRows) * CeilDiv(Extent(columns, 0), kColumns);
  bool takes = IsMappable(args.a) && IsMappable(columns) && tiles < 1 << 30;
  VisitType(FloatTypes{}, args.out.dtype(), [&](auto type) {
    using T = decltype(type);
    takes &= cuda::HasPackedRows<2, T>(args.out);
    if (!takes) return;
    const Task task{MapOf(args.a, kRows),
                    MapOf(columns, kColumns),
                    shared::Scaling(args),
                    args.out.data(),
                    args.out.stride(0),
                    static_cast<int>(args.a.size(0)),
                    static_cast<int>(columns.size(0)),
                    static_cast<int>(CeilDiv(args.a.size(1), kDepth)),
                    static_cast<int>(tiles)};
    cuda::Launch<ScaledProductKernel<T>>(
        context,
        {Min(task.tiles, cuda::MultiprocessorCount(context)), kConsumers + 32,
         sizeof(Shared)},
        task);
  });
  return takes;
}

}  // namespace infini::ops::nvidia::sm90
