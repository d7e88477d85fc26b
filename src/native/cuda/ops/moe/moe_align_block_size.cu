// A block for each expert. It counts all the ids, which tells it where its own
// begin, so no block waits for another. Bound by reading the ids from the
// cache.

#include "native/cuda/device/reduce.cuh"
#include "native/cuda/launch.cuh"
#include "ops/moe/alignment.h"

namespace infini::ops::cuda {

namespace {

constexpr int kThreads = 1024;
constexpr int kRun = 32;  // The positions that a thread marks in one word.

// Writes the expert's positions in order, from `out`.
__device__ void ListPositions(const Alignment& task, int expert, int32_t* out) {
  __shared__ unsigned words[kThreads];
  for (int first = 0; first < task.count; first += kThreads * kRun) {
    words[threadIdx.x] = 0;
    __syncthreads();
    const int length = Min(task.count - first, kThreads * kRun);
#pragma unroll 8
    for (int i = threadIdx.x; i < length; i += kThreads) {
      if (task.ExpertAt(first + i) == expert)
        atomicOr(&words[i / kRun], 1U << i % kRun);
    }
    __syncthreads();
    const int own = __popc(words[threadIdx.x]);
    int32_t* next = out + SumOfEarlierThreads(own);
    for (unsigned word = words[threadIdx.x]; word != 0; word &= word - 1) {
      *next++ = first + threadIdx.x * kRun + __ffs(word) - 1;
    }
    out += ReduceTeam(own, Plus());
  }
}

__global__ void __launch_bounds__(kThreads) AlignKernel(const Alignment task) {
  __shared__ int counts[kMostExperts];
  for (int i = threadIdx.x; i < task.experts; i += kThreads) counts[i] = 0;
  __syncthreads();
  AwaitEarlierKernels();
#pragma unroll 8
  for (int position = threadIdx.x; position < task.count;
       position += kThreads) {
    if (const int expert = task.ExpertAt(position); expert >= 0)
      atomicAdd(&counts[expert], 1);
  }
  __syncthreads();

  const int expert = blockIdx.x;
  int earlier = 0;
  int all = 0;
  for (int i = threadIdx.x; i < task.experts; i += kThreads) {
    const int blocks = CeilDiv(counts[i], task.block_size);
    all += blocks;
    if (i < expert) earlier += blocks;
  }
  earlier = ReduceTeam(earlier, Plus());
  all = ReduceTeam(all, Plus());

  const int count = counts[expert];
  const int blocks = CeilDiv(count, task.block_size);
  int32_t* const out = task.sorted + earlier * task.block_size;
  if (count > 0) ListPositions(task, expert, out);
  for (int i = count + threadIdx.x; i < blocks * task.block_size; i += kThreads)
    out[i] = task.count;
  for (int i = threadIdx.x; i < blocks; i += kThreads)
    task.block_experts[earlier + i] = expert;

  const int64_t threads = int64_t{gridDim.x} * kThreads;
  for (int64_t i = all * task.block_size + ThreadIndex(); i < task.capacity;
       i += threads)
    task.sorted[i] = task.count;
  for (int64_t i = all + ThreadIndex(); i < task.blocks; i += threads)
    task.block_experts[i] = -1;
  if (ThreadIndex() == 0) *task.length = all * task.block_size;
}

}  // namespace

void MoeAlignBlockSize(const Context& context,
                       const MoeAlignBlockSizeArgs& args) {
  Launch<AlignKernel>(context, {args.num_experts, kThreads}, Alignment(args));
}

}  // namespace infini::ops::cuda
