// A block sums a square of the output on the tensor cores, with each warp
// taking 64 by 32 of it. Slices of both factors pass through two stages of
// shared memory. Bound by reading those stages.

#include "core/views.h"
#include "native/cuda/device/pack.cuh"
#include "native/cuda/launch.cuh"
#include "native/nvidia/ops/quantized/kernels.h"
#include "native/nvidia/ops/quantized/scaling.h"
#include "native/nvidia/ptx/async_copy.cuh"
#include "native/nvidia/ptx/mma.cuh"

namespace infini::ops::nvidia {

namespace {

constexpr int kSide = 128;
constexpr int kThreads = 256;
constexpr int kChunk = 16;
constexpr int kSliceDepth = 64;
// An odd number of chunks keeps a matrix's rows in different banks.
constexpr int kRowBytes = kSliceDepth + kChunk;

using Slice = int8_t[kSide][kRowBytes];

// Rows of `a`, or columns of `b`.
struct Factor {
  explicit Factor(const Tensor& lines)
      : data(static_cast<const int8_t*>(lines.data())),
        stride(lines.stride(0)),
        count(Extent(lines, 0)),
        depth(Extent(lines, 1)) {}

  __device__ void Fetch(int64_t first_line, int64_t first, Slice& slice) const {
    constexpr int kChunks = kSliceDepth / kChunk;
#pragma unroll
    for (int i = threadIdx.x; i < kSide * kChunks; i += kThreads) {
      const int line = i / kChunks;
      const int offset = i % kChunks * kChunk;
      const bool exists = first_line + line < count && first + offset < depth;
      ptx::CopyOrClear16(
          ptx::SharedAddress(&slice[line][offset]),
          exists ? data + (first_line + line) * stride + first + offset : data,
          exists);
    }
  }

  const int8_t* data;
  int64_t stride;
  int64_t count;
  int64_t depth;
};

template <typename Code>
__device__ void AddSlices(const Slice& a, int row, const Slice& b, int column,
                          ptx::SumOf<Code> (&sums)[4][4][4]) {
  const int lane = threadIdx.x % 32;
#pragma unroll
  for (int first = 0; first < kSliceDepth; first += 2 * kChunk) {
    uint32_t columns[2][4];
#pragma unroll
    for (int j = 0; j < 2; ++j) {
      ptx::LoadMatrices(
          columns[j],
          ptx::SharedAddress(&b[column + 16 * j + lane / 16 * 8 + lane % 8]
                               [first + lane / 8 % 2 * kChunk]));
    }
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      uint32_t rows[4];
      ptx::LoadMatrices(
          rows, ptx::SharedAddress(
                    &a[row + 16 * i + lane % 16][first + lane / 16 * kChunk]));
#pragma unroll
      for (int j = 0; j < 4; ++j)
        ptx::MultiplyAdd<Code>(sums[i][j], rows, columns[j / 2][j % 2 * 2],
                               columns[j / 2][j % 2 * 2 + 1]);
    }
  }
}

template <typename Code>
__global__ void __launch_bounds__(kThreads, 2)
    ScaledProductKernel(const Factor a, const Factor b, const Scaling scaling) {
  __shared__ alignas(kChunk) Slice stages[2][2];
  const int64_t down = CeilDiv(a.count, kSide);
  const int64_t first_row = blockIdx.x % down * kSide;
  const int64_t first_column = blockIdx.x / down * kSide;
  const int row = threadIdx.x / 128 * 64;
  const int column = threadIdx.x / 32 % 4 * 32;
  const auto fetch = [&](int64_t slice) {
    a.Fetch(first_row, slice * kSliceDepth, stages[slice % 2][0]);
    b.Fetch(first_column, slice * kSliceDepth, stages[slice % 2][1]);
  };
  cuda::AwaitEarlierKernels();

  using Sum = ptx::SumOf<Code>;
  Sum sums[4][4][4] = {};
  const int64_t slices = CeilDiv(a.depth, kSliceDepth);
  fetch(0);
  for (int64_t slice = 0; slice < slices; ++slice) {
    ptx::WaitForCopies();
    __syncthreads();
    if (slice + 1 < slices) fetch(slice + 1);
    AddSlices<Code>(stages[slice % 2][0], row, stages[slice % 2][1], column,
                    sums);
  }

  // The sums leave through the stages, 16 rows of each warp at a time, so that
  // neighbouring threads store neighbouring outputs.
  auto* const lines = reinterpret_cast<Sum(*)[kSide + 8]>(stages);
#pragma unroll
  for (int part = 0; part < 4; ++part) {
    __syncthreads();
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      lines[row / 4 + i % 4 / 2 * 8 + threadIdx.x % 32 / 4]
           [column + i / 4 * 8 + threadIdx.x % 4 * 2 + i % 2] =
               sums[part][i / 4][i % 4];
    }
    __syncthreads();
    const int64_t x = first_column + threadIdx.x % kSide;
#pragma unroll 1
    for (int line = threadIdx.x / kSide; line < 32; line += kThreads / kSide) {
      const int64_t y = first_row + line / 16 * 64 + part * 16 + line % 16;
      if (y < a.count && x < b.count)
        scaling.Store(static_cast<float>(lines[line][threadIdx.x % kSide]), y,
                      x);
    }
  }
}

}  // namespace

void MultiplyScaledInSquares(const Context& context,
                             const ScaledProblem& problem) {
  const Factor a(problem.input);
  const Factor b(problem.weight);
  VisitType(CodeTypes{}, problem.input.dtype(), [&](auto code) {
    cuda::Launch<ScaledProductKernel<decltype(code)>>(
        context, {CeilDiv(a.count, kSide) * CeilDiv(b.count, kSide), kThreads},
        a, b, Scaling(problem));
  });
}

}  // namespace infini::ops::nvidia
