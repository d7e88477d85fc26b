#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_KERNEL_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_KERNEL_CUH_

// Flash attention on mma.sync and cp.async, for sm_80 and later.
// A block takes one `RowBlock` and walks its keys a tile at a time: the values
// load while the keys are scored, and the next keys while the values are
// summed. Prefill is bound by the tensor cores, and decode by memory.

#include "native/nvidia/ops/attention/sm80/epilogue.cuh"
#include "native/nvidia/ops/attention/sm80/float8_products.cuh"
#include "native/nvidia/ops/attention/sm80/products.cuh"
#include "native/nvidia/ops/attention/sm80/shape.cuh"

namespace infini::ops::nvidia::sm80 {

struct Grid {
  unsigned row_blocks;  // For each sequence and KV head.
  Splits splits;
  bool aligned;  // Whether all vectors are made of whole 16-byte chunks.
};

// Notes where the tile of keys from `first_key` lies. Null stands for a key
// past the end, or on a page that does not exist.
template <typename S>
__device__ void LocateKeys(const Attention& attention, const RowBlock& block,
                           int first_key, int end_key, int buffer,
                           typename S::Shared& shared) {
  if (threadIdx.x >= S::kKeys) return;
  const int key = first_key + threadIdx.x;
  const KeyPlace place =
      key < end_key ? attention.PlaceOf(block.sequence, key) : KeyPlace{-1, 0};
  const auto vector = [&](const Heads& heads) {
    return attention.Exists(place)
               ? heads.At<typename S::Cache>(place.outer, place.token,
                                             block.kv_head)
               : nullptr;
  };
  shared.key_vectors[threadIdx.x] = vector(attention.k);
  shared.value_vectors[buffer][threadIdx.x] = vector(attention.v);
}

template <typename S, bool kOnlyPlainScores>
__global__ void __launch_bounds__(kThreads, S::kBlocksAtOnce)
    AttentionKernel(const Attention attention, const Grid grid) {
  cuda::AwaitEarlierKernels();
  using T = typename S::T;
  extern __shared__ __align__(128) char shared_bytes[];
  auto& shared = *reinterpret_cast<typename S::Shared*>(shared_bytes);

  const int split = blockIdx.x % grid.splits.count;
  const RowBlock block = RowBlock::At(attention, blockIdx.x / grid.splits.count,
                                      grid.row_blocks, S::kRows);
  const int rows = Min(block.RowCount(attention), S::kRows);
  if (rows <= 0) return;
  const KeyRange top = block.VisibleKeys(attention, 0);
  const KeyRange bottom = block.VisibleKeys(attention, rows - 1);
  const KeyRange keys =
      grid.splits.ShareOf({top.begin, bottom.end}, split, S::kKeys);
  const KeyRange unmasked{bottom.begin, Min(top.end, keys.end)};

  if (threadIdx.x < S::kRows) {
    shared.row_vectors[threadIdx.x] =
        block.VectorOf<T>(attention, attention.q, threadIdx.x);
  }
  LocateKeys<S>(attention, block, keys.begin, keys.end, 0, shared);
  __syncthreads();
  const auto load_keys = [&] {
    shared.loaded.keys.Load(shared.key_vectors, attention.head_size,
                            grid.aligned);
  };
  shared.queries.Load(shared.row_vectors, attention.head_size, grid.aligned);
  load_keys();

  typename S::Softmax softmax;
  typename S::Outputs outputs;
  const float key_scale = attention.k_scales[block.kv_head];
  int buffer = 0;
  for (int first = keys.begin; first < keys.end;
       first += S::kKeys, buffer ^= 1) {
    const int next = first + S::kKeys;
    ptx::WaitForCopies();
    __syncthreads();
    shared.loaded.values.Load(shared.value_vectors[buffer],
                              attention.value_size, grid.aligned);
    LocateKeys<S>(attention, block, next, keys.end, buffer ^ 1, shared);
    typename S::Scores scores;
    if constexpr (S::kIsFloat8) {
      ScoreFloat8Keys<S>(shared, key_scale, scores);
    } else {
      ScoreKeys<S>(shared, scores);
    }

    ptx::WaitForCopies();
    __syncthreads();
    if (next < keys.end) load_keys();
    const int warp_first = first + S::WarpFirstKey();
    if (!kOnlyPlainScores && !HasPlainScores(attention)) {
#pragma unroll
      for (int own = 0; own < S::kOwnRows; ++own)
        AdjustScores(attention, block, S::RowOf(own), warp_first, own, scores);
    }
    if (first < unmasked.begin || next > unmasked.end) {
#pragma unroll
      for (int own = 0; own < S::kOwnRows; ++own)
        MaskScores(block.VisibleKeys(attention, S::RowOf(own)), warp_first, own,
                   scores);
    }
    softmax.Weigh(ExponentScale(attention), scores);
    softmax.Rescale(outputs);
    if constexpr (S::kIsFloat8) {
      AddFloat8Values<S>(shared, scores, outputs);
    } else {
      AddValues<S>(shared, scores, outputs);
    }
  }

  ptx::WaitForCopies();
  __syncthreads();
  if constexpr (S::kKeyWarps > 1) {
    MergeWarps<S>(attention, block, grid.splits, split, shared, softmax,
                  outputs);
  } else {
    StoreRows<S>(attention, block, grid.aligned, shared, softmax, outputs);
  }
}

}  // namespace infini::ops::nvidia::sm80

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_KERNEL_CUH_
