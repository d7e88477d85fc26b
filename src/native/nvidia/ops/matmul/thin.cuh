// A block takes a few groups of 8 of the weight's rows, and its warps divide
// their depth. Weights go from memory straight into the tensor cores'
// registers, after a prefetch that starts while the kernel before this one
// still runs. The order of each sum depends on the depth alone. Bound by
// memory.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_MATMUL_THIN_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_MATMUL_THIN_CUH_

#include "native/cuda/device/pack.cuh"
#include "native/cuda/device/reduce.cuh"
#include "native/cuda/launch.cuh"
#include "native/nvidia/ptx/mma.cuh"

namespace infini::ops::nvidia::thin {

inline constexpr int kMostTokens = 16;
inline constexpr int kGroupRows = 8;
inline constexpr int kWarps = 8;
inline constexpr int kThreads = 32 * kWarps;
inline constexpr int kLaneDepth = 8;  // 16 bytes.
inline constexpr int kStepDepth = 4 * kLaneDepth * kWarps;

template <typename T>
struct Matrix {
  __device__ T& At(int64_t row, int64_t column) const {
    return data[row * row_stride + column * column_stride];
  }

  T* data;  // Null if it is absent.
  int64_t row_stride;
  int64_t column_stride;
};

template <typename T>
struct Task {
  Matrix<T> input;
  Matrix<T> weight;
  Matrix<T> bias;
  Matrix<T> residual;
  Matrix<T> out;
  const T* norm_weight;
  float eps;
  int tokens;
  int outputs;
  int depth;
  bool gated;
  int ahead;
};

// A product's terms may come in any order, so each lane takes 8 neighbours.
using Chunk = uint4;

__device__ inline Chunk LoadOnce(const void* address) {
  Chunk chunk;
  asm volatile(
      "ld.global.L1::no_allocate.L2::128B.v4.u32 {%0, %1, %2, %3}, [%4];"
      : "=r"(chunk.x), "=r"(chunk.y), "=r"(chunk.z), "=r"(chunk.w)
      : "l"(address));
  return chunk;
}

// Applies a norm's weights, and leaves its factor to the end.
template <typename T>
__device__ void WeighForNorm(Chunk weights, Chunk& chunk, float& squares) {
  auto x = BitCast<cuda::Pack<T, kLaneDepth>>(chunk);
  const auto w = BitCast<cuda::Pack<T, kLaneDepth>>(weights);
#pragma unroll
  for (int i = 0; i < kLaneDepth; ++i) {
    squares += x[i] * x[i];
    x.Set(i, x[i] * w[i]);
  }
  chunk = BitCast<Chunk>(x);
}

// `kHalves` is the number of groups of 8 tokens.
template <typename T, int kGroups, int kHalves, bool kNorms>
class Block {
 public:
  __device__ explicit Block(const Task<T>& task)
      : task_(task),
        width_(task.gated ? kRows / 2 : kRows),
        first_output_(blockIdx.x * width_) {}

  __device__ void Run() {
    for (int round = 0; round < task_.ahead; ++round)
      Prefetch(round * kRoundDepth);
    cuda::AwaitEarlierKernels();
    for (int first = 0; first < task_.depth; first += kRoundDepth) {
      if (task_.ahead) Prefetch(first + task_.ahead * kRoundDepth);
      AddRound(first + threadIdx.x / 32 * 4 * kLaneDepth +
               threadIdx.x % 4 * kLaneDepth);
    }
    Finish();
  }

 private:
  static constexpr int kRows = kGroups * kGroupRows;
  // A round has 8 loads of weights in flight for each thread.
  static constexpr int kSteps = Min(8 / kGroups, 4);
  static constexpr int kRoundDepth = kSteps * kStepDepth;

  // With a gate, the later half of the block's rows are the earlier half's
  // partners.
  __device__ int64_t WeightRowOf(int row) const {
    const bool is_partner = row >= width_;
    return Min(first_output_ + row - (is_partner ? width_ : 0),
               task_.outputs - 1) +
           (is_partner ? task_.outputs : 0);
  }

  __device__ const T* Weights(int row) const {
    return task_.weight.data + WeightRowOf(row) * task_.weight.row_stride;
  }

  __device__ void Prefetch(int first) const {
    constexpr int kLineDepth = 128 / sizeof(T);
    constexpr int kLines = kRoundDepth / kLineDepth;
    const int depth = first + threadIdx.x % kLines * kLineDepth;
    if (threadIdx.x / kLines < kRows && depth < task_.depth)
      cuda::PrefetchLine(Weights(threadIdx.x / kLines) + depth);
  }

  __device__ void AddRound(int first) {
    const int own = threadIdx.x % 32 / 4;
    Chunk weights[kSteps][kGroups] = {};
    Chunk inputs[kSteps][2] = {};
    Chunk norms[kSteps] = {};
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      const int depth = first + step * kStepDepth;
      if (depth >= task_.depth) continue;
#pragma unroll
      for (int group = 0; group < kGroups; ++group)
        weights[step][group] =
            LoadOnce(Weights(group * kGroupRows + own) + depth);
#pragma unroll
      for (int half = 0; half < kHalves; ++half) {
        const int token = half * 8 + own;
        if (token < task_.tokens)
          inputs[step][half] = *reinterpret_cast<const Chunk*>(
              task_.input.data + token * task_.input.row_stride + depth);
      }
      if constexpr (kNorms)
        norms[step] =
            *reinterpret_cast<const Chunk*>(task_.norm_weight + depth);
    }
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      Chunk(&x)[2] = inputs[step];
#pragma unroll
      for (int half = 0; half < kHalves && kNorms; ++half)
        WeighForNorm<T>(norms[step], x[half], squares_[half]);
#pragma unroll
      for (int group = 0; group < kGroups; ++group) {
        const Chunk& w = weights[step][group];
        ptx::MultiplyAdd<T>(sums_[group], {x[0].x, x[1].x, x[0].y, x[1].y}, w.x,
                            w.y);
        ptx::MultiplyAdd<T>(sums_[group], {x[0].z, x[1].z, x[0].w, x[1].w}, w.z,
                            w.w);
      }
    }
  }

  // Adds up the warps' sums. A last column holds each token's squares.
  __device__ void Finish() {
    __shared__ float parts[kWarps][8 * kHalves][kRows + 1];
#pragma unroll
    for (int half = 0; half < kHalves; ++half) {
      float* const row =
          parts[threadIdx.x / 32][half * 8 + threadIdx.x % 32 / 4];
#pragma unroll
      for (int i = 0; i < 2 * kGroups; ++i)
        row[i / 2 * kGroupRows + threadIdx.x % 4 * 2 + i % 2] =
            sums_[i / 2][2 * half + i % 2];
      if constexpr (kNorms) {
        const float squares =
            cuda::ReduceLanes(squares_[half], 4, cuda::Plus());
        if (threadIdx.x % 4 == 0) row[kRows] = squares;
      }
    }
    __syncthreads();
    for (int item = threadIdx.x; item < task_.tokens * kRows;
         item += kThreads) {
      const int token = item / kRows;
      const int row = item % kRows;
      const int output = first_output_ + row;
      if (row >= width_ || output >= task_.outputs) continue;
      const float residual = task_.residual.data
                                 ? cuda::Widen(task_.residual.At(token, output))
                                 : 0;
      const auto total = [&](int column) {
        float sum = 0;
#pragma unroll
        for (const auto& part : parts) sum += part[token][column];
        return sum;
      };
      const float scale =
          kNorms ? rsqrtf(total(kRows) / task_.depth + task_.eps) : 1;
      const auto product = [&](int column) {
        return total(column) * scale +
               (task_.bias.data
                    ? cuda::Widen(task_.bias.At(token, WeightRowOf(column)))
                    : 0);
      };
      float result = product(row);
      if (task_.gated)
        result =
            __fdividef(result, 1 + __expf(-result)) * product(row + width_);
      task_.out.At(token, output) = cuda::Narrow<T>(result + residual);
    }
  }

  const Task<T>& task_;
  const int width_;  // The block's outputs.
  const int first_output_;
  float sums_[kGroups][4] = {};
  float squares_[kHalves] = {};
};

template <typename T, int kGroups, int kHalves, bool kNorms>
__global__ void __launch_bounds__(kThreads, 2)
    Kernel(const __grid_constant__ Task<T> task) {
  Block<T, kGroups, kHalves, kNorms>(task).Run();
}

}  // namespace infini::ops::nvidia::thin

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_MATMUL_THIN_CUH_
