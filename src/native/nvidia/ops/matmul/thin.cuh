// A block takes a few groups of 8 of the weight's rows, and its warps split
// K. Weights go from memory straight into the tensor cores'
// registers. Where they are settled, the first loads start while the kernel
// before this one still runs. The order of each sum depends on the depth alone.
// Bound by memory.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_MATMUL_THIN_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_MATMUL_THIN_CUH_

#include "native/cuda/device/pack.cuh"
#include "native/cuda/device/reduce.cuh"
#include "native/cuda/launch.cuh"
#include "native/nvidia/ops/matmul/thin.h"
#include "native/nvidia/ptx/cache.cuh"
#include "native/nvidia/ptx/mma.cuh"

namespace infini::ops::nvidia::thin {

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
  bool is_weight_settled;
};

// A product's terms may come in any order, so each lane takes 8 neighbours.
using Chunk = uint4;

// Applies a norm's weights, and leaves its factor to the end.
template <typename T>
__device__ void WeighForNorm(Chunk weights, Chunk& chunk, float& squares) {
  const auto x = BitCast<cuda::Pack<T, kLaneDepth>>(chunk);
#pragma unroll
  for (int i = 0; i < kLaneDepth; ++i) squares += x[i] * x[i];
  chunk = BitCast<Chunk>(
      cuda::Combine(x, BitCast<cuda::Pack<T, kLaneDepth>>(weights),
                    [](auto a, auto b) { return a * b; }));
}

// A block has `kGroups` groups of rows, and a thread loads `kSteps` chunks of
// each in a round. It loads the input's for `kInputSteps` of them at a time.
template <int kGroupCount, int kStepCount, int kInputStepCount>
struct Shape {
  static constexpr int kGroups = kGroupCount;
  static constexpr int kSteps = kStepCount;
  static constexpr int kInputSteps = kInputStepCount;

  // As many as their loads leave registers for. A spill would wait for the
  // weights.
  static constexpr int BlocksAtOnce(int chunks_per_input_step) {
    const int registers =
        4 * (kGroups * kSteps + kInputSteps * chunks_per_input_step) +
        6 * kGroups + 12;
    return Clamp(65536 / kThreads / RoundUp(registers, 8), 2, 4);
  }
};

// `kHalves` counts groups of 8 tokens.
template <typename T, typename S, int kHalves, bool kNorms>
class Block {
 public:
  __device__ explicit Block(const Task<T>& task)
      : task_(task),
        width_(task.gated ? kRows / 2 : kRows),
        first_output_(blockIdx.x * width_) {
#pragma unroll
    for (int group = 0; group < kGroups; ++group) {
      rows_[group] =
          task.weight.data +
          WeightRowOf(group * kGroupRows + OwnRow()) * task.weight.row_stride;
    }
  }

  __device__ void Run() {
    if (!task_.is_weight_settled) cuda::AwaitEarlierKernels();
    LoadWeights(0);
    if (task_.is_weight_settled) cuda::AwaitEarlierKernels();
    const float residual = ResidualOf(threadIdx.x);
#pragma unroll 1
    for (int round = 0;;) {
#pragma unroll
      for (int step = 0; step < kSteps; step += kInputSteps)
        AddSteps(round, step);
      if (++round * kRoundDepth >= task_.depth) break;
      LoadWeights(round);
    }
    Finish(residual);
  }

 private:
  static constexpr int kGroups = S::kGroups;
  static constexpr int kSteps = S::kSteps;
  static constexpr int kInputSteps = S::kInputSteps;
  static constexpr int kRows = kGroups * kGroupRows;
  static constexpr int kRoundDepth = kSteps * kStepDepth;

  // Of a group of the weight's rows, and of a group of tokens.
  static __device__ int OwnRow() { return threadIdx.x % 32 / 4; }

  static __device__ int DepthOf(int round, int step) {
    return round * kRoundDepth + step * kStepDepth +
           (threadIdx.x / 32 * 4 + threadIdx.x % 4) * kLaneDepth;
  }

  // With a gate, the later half of the block's rows are the earlier half's
  // partners.
  __device__ int64_t WeightRowOf(int row) const {
    const bool is_partner = row >= width_;
    return Min(first_output_ + row - (is_partner ? width_ : 0),
               task_.outputs - 1) +
           (is_partner ? task_.outputs : 0);
  }

  __device__ void LoadWeights(int round) {
    // Read once, they should not push activations, keys and code out of the
    // cache.
    const uint64_t policy = ptx::CachePolicy(true);
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      const int depth = DepthOf(round, step);
#pragma unroll
      for (int group = 0; group < kGroups; ++group) {
        weights_[step][group] =
            depth < task_.depth ? ptx::LoadPastL1(rows_[group] + depth, policy)
                                : Chunk{};
      }
    }
  }

  __device__ void AddSteps(int round, int first_step) {
    Chunk inputs[kInputSteps][2] = {};
    Chunk norms[kInputSteps] = {};
#pragma unroll
    for (int i = 0; i < kInputSteps; ++i) {
      const int depth = DepthOf(round, first_step + i);
#pragma unroll
      for (int half = 0; half < kHalves; ++half) {
        const int token = half * 8 + OwnRow();
        if (token < task_.tokens && depth < task_.depth) {
          inputs[i][half] = *reinterpret_cast<const Chunk*>(
              task_.input.data + token * task_.input.row_stride + depth);
        }
      }
      if (kNorms && depth < task_.depth)
        norms[i] = *reinterpret_cast<const Chunk*>(task_.norm_weight + depth);
    }
#pragma unroll
    for (int i = 0; i < kInputSteps; ++i) {
      Chunk(&x)[2] = inputs[i];
#pragma unroll
      for (int half = 0; half < kHalves && kNorms; ++half)
        WeighForNorm<T>(norms[i], x[half], squares_[half]);
#pragma unroll
      for (int group = 0; group < kGroups; ++group) {
        const Chunk& w = weights_[first_step + i][group];
        ptx::MultiplyAdd<T>(sums_[group], {x[0].x, x[1].x, x[0].y, x[1].y}, w.x,
                            w.y);
        ptx::MultiplyAdd<T>(sums_[group], {x[0].z, x[1].z, x[0].w, x[1].w}, w.z,
                            w.w);
      }
    }
  }

  // Items count through the tokens, with `kRows` for each. Not all are outputs.
  __device__ bool IsOutput(int item) const {
    return item / kRows < task_.tokens &&
           item % kRows < Min(width_, task_.outputs - first_output_);
  }

  __device__ float ResidualOf(int item) const {
    if (task_.residual.data == nullptr || !IsOutput(item)) return 0;
    return cuda::Widen(
        task_.residual.At(item / kRows, first_output_ + item % kRows));
  }

  // Adds up the warps' sums. A last column holds each token's squares.
  __device__ void Finish(float first_residual) {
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
      if (!IsOutput(item)) continue;
      const float residual =
          item < kThreads ? first_residual : ResidualOf(item);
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
  const T* rows_[kGroups];
  Chunk weights_[kSteps][kGroups];
  float sums_[kGroups][4] = {};
  float squares_[kHalves] = {};
};

template <typename T, typename S, int kHalves, bool kNorms>
__global__ void __launch_bounds__(kThreads, S::BlocksAtOnce(kHalves + kNorms))
    Kernel(const __grid_constant__ Task<T> task) {
  Block<T, S, kHalves, kNorms>(task).Run();
}

}  // namespace infini::ops::nvidia::thin

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_MATMUL_THIN_CUH_
