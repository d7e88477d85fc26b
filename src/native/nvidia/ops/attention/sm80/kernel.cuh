// Prefill on mma.sync and cp.async, for sm_80 and later. A block takes one
// `Tile` and walks its keys: the values load while the keys are scored, and the
// next keys while the values are summed. Bound by the tensor cores.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_KERNEL_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_KERNEL_CUH_

#include "native/cuda/launch.cuh"
#include "native/nvidia/ops/attention/sm80/attend.h"
#include "native/nvidia/ops/attention/sm80/epilogue.cuh"
#include "native/nvidia/ops/attention/sm80/products.cuh"

namespace infini::ops::nvidia::sm80 {

struct Grid {
  Pass pass;
  unsigned row_blocks;  // For each sequence and KV head.
  bool aligned;         // Whether all vectors are made of whole 16-byte chunks.
};

// Notes where the keys from `first_key` lie.
template <typename S>
__device__ void LocateKeys(const Attention& attention, const Tile& tile,
                           int first_key, int buffer,
                           typename S::Shared& shared) {
  using T = typename S::T;
  if (threadIdx.x >= S::kKeys) return;
  KeyPlace places[1];
  tile.Locate(attention, first_key + threadIdx.x, 0, places);
  shared.key_vectors[threadIdx.x] =
      tile.VectorAt<T>(attention, attention.k, places[0]);
  shared.value_vectors[buffer][threadIdx.x] =
      tile.VectorAt<T>(attention, attention.v, places[0]);
}

template <typename S>
__device__ void ScoreKeys(typename S::Shared& shared,
                          typename S::Scores& scores) {
#pragma unroll
  for (int step = 0; step < S::kHeadSize / 16; ++step) {
    uint32_t queries[S::kRowTiles][4];
#pragma unroll
    for (int tile = 0; tile < S::kRowTiles; ++tile) {
      ptx::LoadMatrices(
          queries[tile],
          shared.queries.Address(S::WarpFirstRow() + S::Lane() % 16,
                                 S::Lane() / 16, tile * 16, step * 2));
    }
    ScoreChannels<typename S::T>(queries, shared.keys, step, scores);
  }
}

// Unless it `kIsGeneral`, scores are plain, and there is no tree mask.
template <typename S, bool kIsGeneral>
__global__ void __launch_bounds__(kThreads, 2)
    AttentionKernel(const Attention attention, const Grid grid) {
  cuda::AwaitEarlierKernels();
  using T = typename S::T;
  extern __shared__ __align__(128) char shared_bytes[];
  auto& shared = *reinterpret_cast<typename S::Shared*>(shared_bytes);

  const RowBlock block =
      RowBlock::At(attention, blockIdx.x, grid.row_blocks, S::kRows);
  if (block.RowCount(attention) <= 0 || !grid.pass.Takes(block.sequence))
    return;
  Tile tile = Tile::Of(attention, block, S::kRows);
  if (attention.is_batch_invariant) tile.keys.begin &= -S::kKeys;

  if (threadIdx.x < S::kRows) {
    shared.row_vectors[threadIdx.x] =
        block.VectorOf<T>(attention, attention.q, threadIdx.x);
  }
  LocateKeys<S>(attention, tile, tile.keys.begin, 0, shared);
  __syncthreads();
  const auto load_keys = [&] {
    shared.keys.Load(shared.key_vectors, attention.head_size, grid.aligned);
  };
  shared.queries.Load(shared.row_vectors, attention.head_size, grid.aligned);
  load_keys();

  typename S::Softmax softmax;
  typename S::Outputs outputs;
  for (int first = tile.keys.begin, buffer = 0; first < tile.keys.end;
       first += S::kKeys, buffer ^= 1) {
    const int next = first + S::kKeys;
    ptx::WaitForCopies();
    __syncthreads();
    shared.values.Load(shared.value_vectors[buffer], attention.value_size,
                       grid.aligned);
    LocateKeys<S>(attention, tile, next, buffer ^ 1, shared);
    typename S::Scores scores;
    ScoreKeys<S>(shared, scores);

    ptx::WaitForCopies();
    __syncthreads();
    if (next < tile.keys.end) load_keys();
    if (kIsGeneral && !attention.HasPlainScores())
      AdjustRows(attention, block, S::WarpFirstRow(), first, scores);
    if (tile.NeedsMask(first, S::kKeys))
      MaskRows<kIsGeneral>(attention, tile, S::WarpFirstRow(), first, scores);
    softmax.Weigh(attention.ExponentScale(), scores);
    Decay(softmax.decays(), outputs);
    AddValues<T>(shared.values, scores, outputs);
  }

  __syncthreads();
  StoreRows<S>(attention, block, grid.aligned, shared, softmax, outputs);
}

template <typename T>
void Attend(const Context& context, const Attention& attention,
            const Pass& pass, cuda::WriteSet writes) {
  cuda::VisitPaddedHeadSize(attention, [&](auto size) {
    using S = Shape<T, size>;
    const unsigned row_blocks =
        CeilDiv(attention.max_queries * attention.group(), S::kRows);
    const Grid grid{
        pass, row_blocks,
        attention.HasRowsInPiecesOf(16) && attention.HasCacheInPiecesOf(16)};
    const cuda::LaunchConfig config{
        int64_t{attention.batches} * attention.kv_heads * row_blocks, kThreads,
        sizeof(typename S::Shared), writes};
    if (attention.HasPlainScores() && attention.tree_keys == 0) {
      cuda::Launch<AttentionKernel<S, false>>(context, config, attention, grid);
    } else {
      cuda::Launch<AttentionKernel<S, true>>(context, config, attention, grid);
    }
  });
}

}  // namespace infini::ops::nvidia::sm80

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_KERNEL_CUH_
