// The int8 product of a few rows. A block takes a small tile of the output, and
// its warps split K. Both factors go from memory straight into the
// tensor cores' registers. Bound by memory, and with more rows by the L2 cache.

#include "core/views.h"
#include "native/cuda/launch.cuh"
#include "native/nvidia/ops/quantized/kernels.h"
#include "native/nvidia/ptx/cache.cuh"
#include "native/nvidia/ptx/mma.cuh"
#include "native/shared/ops/matmul/scaling.h"

namespace infini::ops::nvidia {

namespace {

// A product's terms may come in any order, so each lane takes 16 neighbours.
using Chunk = uint4;

constexpr int kWarps = 8;
constexpr int kThreads = 32 * kWarps;
constexpr int kStepDepth = 4 * sizeof(Chunk) * kWarps;

struct Task {
  const int8_t* a;
  const int8_t* b;
  int64_t row_stride;
  int64_t column_stride;
  int rows;
  int columns;
  int depth;
  bool is_b_settled;
  shared::Scaling scaling;
};

// A tile of `kRows` by `kColumns`. A thread loads `kSteps` chunks of each of
// its lines in a round.
template <int kRows, int kColumns, int kSteps>
class Tile {
 public:
  __device__ explicit Tile(const Task& task)
      : task_(task),
        first_row_(blockIdx.x % CeilDiv(task.rows, kRows) * kRows),
        first_column_(blockIdx.x / CeilDiv(task.rows, kRows) * kColumns) {}

  __device__ void Run() {
    if (!task_.is_b_settled) cuda::AwaitEarlierKernels();
    LoadColumns(0);
    if (task_.is_b_settled) cuda::AwaitEarlierKernels();
#pragma unroll 1
    for (int first = 0;;) {
#pragma unroll
      for (int step = 0; step < kSteps; ++step) AddStep(first, step);
      if ((first += kSteps * kStepDepth) >= task_.depth) break;
      LoadColumns(first);
    }
    Finish();
  }

 private:
  // Of each group of 8 rows or columns.
  static __device__ int OwnLine() { return threadIdx.x % 32 / 4; }

  static __device__ int DepthOf(int first, int step) {
    return first + step * kStepDepth +
           (threadIdx.x / 32 * 4 + threadIdx.x % 4) * sizeof(Chunk);
  }

  __device__ void LoadColumns(int first) {
    const uint64_t policy = ptx::CachePolicy(task_.rows <= kRows);
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      const int depth = DepthOf(first, step);
#pragma unroll
      for (int j = 0; j < kColumns / 8; ++j) {
        const int column =
            Min(first_column_ + 8 * j + OwnLine(), task_.columns - 1);
        const int8_t* const line = task_.b + column * task_.column_stride;
        columns_[step][j] = depth < task_.depth
                                ? ptx::LoadPastL1(line + depth, policy)
                                : Chunk{};
      }
    }
  }

  __device__ Chunk LoadRow(int group, int depth) const {
    const int row = first_row_ + 8 * group + OwnLine();
    if (row >= task_.rows || depth >= task_.depth) return {};
    return *reinterpret_cast<const Chunk*>(task_.a + row * task_.row_stride +
                                           depth);
  }

  __device__ void AddStep(int first, int step) {
#pragma unroll
    for (int i = 0; i < kRows / 16; ++i) {
      const Chunk upper = LoadRow(2 * i, DepthOf(first, step));
      const Chunk lower = LoadRow(2 * i + 1, DepthOf(first, step));
#pragma unroll
      for (int j = 0; j < kColumns / 8; ++j) {
        const Chunk& b = columns_[step][j];
        ptx::MultiplyAddBytes(sums_[i][j], {upper.x, lower.x, upper.y, lower.y},
                              b.x, b.y);
        ptx::MultiplyAddBytes(sums_[i][j], {upper.z, lower.z, upper.w, lower.w},
                              b.z, b.w);
      }
    }
  }

  // Adds up the warps' sums, 16 rows at a time.
  __device__ void Finish() {
    __shared__ int32_t parts[kWarps][16][kColumns + 1];
#pragma unroll
    for (int i = 0; i < kRows / 16; ++i) {
      if (i > 0) __syncthreads();
#pragma unroll
      for (int j = 0; j < kColumns / 2; ++j) {
        parts[threadIdx.x / 32][j % 4 / 2 * 8 + OwnLine()]
             [j / 4 * 8 + threadIdx.x % 4 * 2 + j % 2] = sums_[i][j / 4][j % 4];
      }
      __syncthreads();
#pragma unroll 1
      for (int item = threadIdx.x; item < 16 * kColumns; item += kThreads) {
        const int row = first_row_ + 16 * i + item / kColumns;
        const int column = first_column_ + item % kColumns;
        if (row >= task_.rows || column >= task_.columns) continue;
        int32_t sum = 0;
#pragma unroll
        for (const auto& part : parts)
          sum += part[item / kColumns][item % kColumns];
        task_.scaling.Store(static_cast<float>(sum), row, column);
      }
    }
  }

  const Task& task_;
  const int first_row_;
  const int first_column_;
  Chunk columns_[kSteps][kColumns / 8];
  int32_t sums_[kRows / 16][kColumns / 8][4] = {};
};

template <int kRows, int kColumns, int kSteps, int kBlocks>
__global__ void __launch_bounds__(kThreads, kBlocks)
    ThinScaledProductKernel(const __grid_constant__ Task task) {
  Tile<kRows, kColumns, kSteps>(task).Run();
}

template <int kRows, int kColumns, int kSteps, int kBlocks>
void LaunchTiles(const Context& context, const Task& task, const Tensor& out) {
  cuda::Launch<ThinScaledProductKernel<kRows, kColumns, kSteps, kBlocks>>(
      context,
      {int64_t{CeilDiv(task.rows, kRows)} * CeilDiv(task.columns, kColumns),
       kThreads,
       0,
       {&out}},
      task);
}

}  // namespace

void MultiplyScaledThin(const Context& context, const CutlassScaledMmArgs& args,
                        ScaledKernel kernel) {
  const Task task{args.a.data<int8_t>(),
                  args.b.data<int8_t>(),
                  args.a.stride(0),
                  args.b.stride(1),
                  static_cast<int>(args.out.size(0)),
                  static_cast<int>(args.out.size(1)),
                  static_cast<int>(args.a.size(1)),
                  cuda::IsSettled(context, args.b),
                  shared::Scaling(args)};
  if (kernel == ScaledKernel::kThin16) {
    LaunchTiles<16, 16, 4, 3>(context, task, args.out);
  } else {
    LaunchTiles<32, 32, 2, 2>(context, task, args.out);
  }
}

}  // namespace infini::ops::nvidia
