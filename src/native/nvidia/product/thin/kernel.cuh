// The thin skeleton, for a few tokens on any GPU. A block takes a few groups of
// 8 of the weight's rows, and its warps split K. Both factors go from memory
// straight into the tensor cores' registers. Where the weight is settled, its
// first loads start while earlier kernels still run, and then the next
// kernel's may too. The order of each sum depends on the depth alone. Bound by
// memory, and with more tokens by the L2 cache.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_KERNEL_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_KERNEL_CUH_

#include "native/cuda/device/reduce.cuh"
#include "native/cuda/launch.cuh"
#include "native/nvidia/product/norm.cuh"
#include "native/nvidia/product/schedulers.h"
#include "native/nvidia/product/thin/shape.h"
#include "native/nvidia/product/thin/task.h"
#include "native/nvidia/ptx/cache.cuh"

namespace infini::ops::nvidia::thin {

template <typename Format, typename Epilogue, typename S, bool kNorms>
class Block {
 public:
  using Input = typename Format::Input;
  using Sum = typename Format::Sum;

  // Each warp's sums. A last column holds each token's squares.
  using Shared = Sum[kWarps][S::kTokens][S::kRows + 1];

  __device__ Block(const Task<Format, Epilogue>& task, TileCorner tile,
                   Shared& shared)
      : task_(task),
        tile_(tile),
        width_(task.epilogue.gated() ? kRows / 2 : kRows),
        parts_(shared) {
#pragma unroll
    for (int group = 0; group < kGroups; ++group)
      rows_[group] =
          task.weight.RowAt(WeightRowOf(group * kGroupSize + OwnRow()));
  }

  // Of a group of the weight's rows, and of a group of tokens.
  static __device__ int OwnRow() { return threadIdx.x % 32 / 4; }

  __device__ void Run() {
    if (!task_.is_weight_settled) cuda::AwaitEarlierKernels();
    LoadWeights(0);
    if (task_.relays) cuda::AllowNextGrid();
    if (task_.is_weight_settled) cuda::AwaitEarlierKernels();
    const TokenTerms first_terms = TermsOf(threadIdx.x);
#pragma unroll 1
    for (int round = 0;;) {
#pragma unroll
      for (int step = 0; step < kSteps; step += kInputSteps)
        AddSteps(round, step);
      if (++round * kRoundDepth >= task_.depth) break;
      LoadWeights(round);
    }
    ShareSums();
    Finish(first_terms);
  }

 private:
  using TokenTerms = typename Epilogue::template TokenTerms<1>;
  using Piece = typename Format::Piece;

  static constexpr int kGroups = S::kGroups;
  static constexpr int kSteps = S::kSteps;
  static constexpr int kInputSteps = S::kInputSteps;
  static constexpr int kRows = S::kRows;
  static constexpr int kPairs = CeilDiv(S::kTokenGroups, 2);  // mma takes two.
  static constexpr int kLaneDepth = kChunkBytes / sizeof(Input);
  static constexpr int kStepDepth = kStepBytes / sizeof(Input);
  static constexpr int kRoundDepth = kSteps * kStepDepth;

  static __device__ int DepthOf(int round, int step) {
    return round * kRoundDepth + step * kStepDepth +
           (threadIdx.x / 32 * 4 + threadIdx.x % 4) * kLaneDepth;
  }

  // With a gate, the later half of the block's rows are the earlier half's
  // partners.
  __device__ int64_t WeightRowOf(int row) const {
    const bool is_partner = row >= width_;
    return Min(tile_.first_output + row - (is_partner ? width_ : 0),
               task_.outputs - 1) +
           (is_partner ? task_.outputs : 0);
  }

  __device__ void LoadWeights(int round) {
    // Read once, they should not push activations, keys and code out of the
    // cache.
    const uint64_t policy =
        ptx::CachePolicy(S::kTokens <= 16 || task_.tokens <= S::kTokens);
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      const int depth = DepthOf(round, step);
#pragma unroll
      for (int group = 0; group < kGroups; ++group) {
        weights_[step][group] =
            depth < task_.depth ? task_.weight.Load(rows_[group], depth, policy)
                                : Piece{};
      }
    }
  }

  __device__ void AddSteps(int round, int first_step) {
    Chunk inputs[kInputSteps][2 * kPairs] = {};
    Chunk norms[kInputSteps] = {};
    float scales[kInputSteps][2 * kPairs] = {};
#pragma unroll
    for (int i = 0; i < kInputSteps; ++i) {
      const int depth = DepthOf(round, first_step + i);
#pragma unroll
      for (int j = 0; j < S::kTokenGroups; ++j) {
        const int token = tile_.first_token + j * kGroupSize + OwnRow();
        if (token < task_.tokens && depth < task_.depth) {
          inputs[i][j] = *reinterpret_cast<const Chunk*>(
              task_.input + token * task_.input_stride + depth);
        }
        if constexpr (Format::kIsByBlock) {
          // A lane past the depth still holds sums of its neighbours' terms.
          scales[i][j] =
              task_.weight.TokenScale(token, Min(depth, task_.depth - 1));
        }
      }
      if (kNorms && depth < task_.depth)
        norms[i] = *reinterpret_cast<const Chunk*>(task_.norm_weight + depth);
    }
#pragma unroll
    for (int i = 0; i < kInputSteps; ++i) {
      if constexpr (kNorms) {
#pragma unroll
        for (int j = 0; j < S::kTokenGroups; ++j)
          WeighForNorm<Input>(norms[i], inputs[i][j], squares_[j]);
      }
#pragma unroll
      for (int j = 0; j < kPairs * kGroups; ++j) {
        const Chunk* const pair = &inputs[i][j / kGroups * 2];
        Sum(&sums)[4] = sums_[j / kGroups][j % kGroups];
        const Piece& piece = weights_[first_step + i][j % kGroups];
        if constexpr (Format::kIsByBlock) {
          Format::MultiplyAdd(sums, pair, &scales[i][j / kGroups * 2], piece);
        } else {
          Format::MultiplyAdd(sums, pair[0], pair[1], piece);
        }
      }
    }
  }

  __device__ void ShareSums() {
#pragma unroll
    for (int j = 0; j < S::kTokenGroups; ++j) {
      Sum* const row = parts_[threadIdx.x / 32][j * kGroupSize + OwnRow()];
#pragma unroll
      for (int i = 0; i < 2 * kGroups; ++i) {
        row[i / 2 * kGroupSize + threadIdx.x % 4 * 2 + i % 2] =
            sums_[j / 2][i / 2][j % 2 * 2 + i % 2];
      }
      if constexpr (kNorms) {
        const float squares = cuda::ReduceLanes(squares_[j], 4, cuda::Plus());
        if (threadIdx.x % 4 == 0) row[kRows] = squares;
      }
    }
    __syncthreads();
  }

  // Items count through the tokens, with `kRows` for each. Not all are outputs.
  __device__ int ItemCount() const {
    return Min(task_.tokens - tile_.first_token, S::kTokens) * kRows;
  }

  __device__ bool IsOutput(int item) const {
    return item < ItemCount() &&
           item % kRows < Min(width_, task_.outputs - tile_.first_output);
  }

  __device__ TokenTerms TermsOf(int item) const {
    if (!IsOutput(item)) return {};
    return task_.epilogue.template FetchForToken<1>(
        tile_.first_token + item / kRows, tile_.first_output + item % kRows);
  }

  __device__ void Finish(TokenTerms first_terms) {
    const Epilogue& epilogue = task_.epilogue;
#pragma unroll 1
    for (int item = threadIdx.x; item < ItemCount(); item += kThreads) {
      if (!IsOutput(item)) continue;
      const int token = item / kRows;
      const int row = item % kRows;
      const int output = tile_.first_output + row;
      const TokenTerms terms = item < kThreads ? first_terms : TermsOf(item);
      const auto output_terms = epilogue.template FetchForOutputs<1>(output);
      const auto total = [&](int column) {
        Sum sum = 0;
#pragma unroll
        for (const auto& part : parts_) sum += part[token][column];
        return static_cast<float>(sum);
      };
      const float factor =
          kNorms ? NormFactor(total(kRows), task_.depth, task_.eps) : 1;
      epilogue.template Store<1>(
          tile_.first_token + token, output, {total(row) * factor},
          {epilogue.gated() ? total(row + width_) * factor : 0}, terms,
          output_terms);
    }
  }

  const Task<Format, Epilogue>& task_;
  const TileCorner tile_;
  const int width_;  // The block's outputs.
  Shared& parts_;
  typename Format::Row rows_[kGroups];
  Piece weights_[kSteps][kGroups];
  Sum sums_[kPairs][kGroups][4] = {};
  float squares_[S::kTokenGroups] = {};
};

template <typename Format, typename Scheduler, typename Epilogue, typename S,
          bool kNorms>
__global__ void __launch_bounds__(kThreads, S::BlocksAtOnce(kNorms))
    Kernel(const __grid_constant__ Scheduler scheduler,
           const __grid_constant__ Task<Format, Epilogue> task) {
  using Own = Block<Format, Epilogue, S, kNorms>;
  __shared__ typename Own::Shared shared;
  Own(task, scheduler.At(blockIdx.x), shared).Run();
}

// The little L1 cache that attention leaves would hold too few of their loads.
inline cuda::LaunchConfig ConfigFor(int64_t blocks, const Tensor& out) {
  cuda::LaunchConfig config{blocks, kThreads, 0, {&out}};
  config.residency.carveout = cuda::Carveout::kCache;
  return config;
}

// The scheduler's tiles must be of the shape `S`.
template <typename S, bool kNorms, typename Format, typename Scheduler,
          typename Epilogue>
void Launch(const Context& context, Task<Format, Epilogue> task,
            const Scheduler& scheduler, const Tensor& out) {
  task.relays = cuda::MayRelay(context);
  cuda::Launch<Kernel<Format, Scheduler, Epilogue, S, kNorms>>(
      context, ConfigFor(scheduler.count(), out).Relaying(task.relays),
      scheduler, task);
}

}  // namespace infini::ops::nvidia::thin

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_KERNEL_CUH_
