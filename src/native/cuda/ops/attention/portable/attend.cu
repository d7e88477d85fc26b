// Flash attention with no tensor cores. A block takes a few rows, and walks
// their keys a tile at a time: a thread scores each key, and then a thread sums
// each channel. Decode is bound by memory, and prefill and MLA by arithmetic.
//
// A hidden key adds exactly 0. So if tiles start at multiples of their size,
// and keys are not split, a row's bits do not depend on the rows beside it.

#include "native/cuda/ops/attention/portable/attend.h"
#include "native/cuda/ops/attention/portable/splits.cuh"

namespace infini::ops::cuda::portable {

namespace {

constexpr int kRows = 8;
constexpr int kThreads = 128;
constexpr int kKeyPack = 8;

struct Grid {
  unsigned row_blocks;  // For each sequence and KV head.
  Splits splits;
  bool has_packed_keys;
};

struct ByRow {
  float at[kRows];
};

template <typename Merge>
__device__ ByRow ReduceRows(const ByRow& own, Merge merge) {
  return ReduceTeam(own, [=](ByRow a, const ByRow& b) {
#pragma unroll
    for (int row = 0; row < kRows; ++row)
      a.at[row] = merge(a.at[row], b.at[row]);
    return a;
  });
}

template <typename Cache, typename Coverage>
struct Tile {
  float queries[kRows][Coverage::kWidestKey];  // Scaled.
  float weights[kThreads][kRows];
  const Cache* values[kThreads];  // Null where there is no key.
};

template <int kPack, typename Cache, typename Coverage>
__device__ ByRow Dots(const Tile<Cache, Coverage>& tile, const Cache* key,
                      int head_size) {
  ByRow dots{};
  for (int first = 0; first < head_size; first += kPack) {
    const Pack<Cache, kPack> pack = LoadPack<kPack>(key + first);
#pragma unroll
    for (int i = 0; i < kPack * kRows; ++i)
      dots.at[i % kRows] +=
          tile.queries[i % kRows][first + i / kRows] * pack[i / kRows];
  }
  return dots;
}

// A base-2 exponent, with the soft cap, ALiBi and the masks applied.
__device__ float Adjusted(const Attention& attention, const RowBlock& block,
                          int row, int key, float score) {
  const KeyRange visible = block.VisibleKeys(attention, row);
  if (key < visible.begin || key >= visible.end) return -kInfinity;
  const int query = block.QueryOf(attention, row);
  if (attention.TreeHides(block.sequence, query, key)) return -kInfinity;
  if (attention.softcap > 0)
    score = attention.softcap * tanhf(score / attention.softcap);
  const int distance = block.sequence.PositionOf(query) - key;
  const float slope =
      attention.SlopeOf(block.sequence.batch, block.HeadOf(attention, row));
  return (score - slope * Max(distance, -distance)) * kLog2E;
}

// A thread's part of the running softmax: its keys' weights, and its channels.
template <typename Coverage>
struct Running {
  static constexpr int kOwnChannels = Coverage::kWidestValue / kThreads;

  // `sink` is a base-2 exponent, or -inf. It counts as a key of thread 0's.
  __device__ void Start(int row, float sink) {
    largest.at[row] = sink;
    totals.at[row] = threadIdx.x == 0 && sink != -kInfinity ? 1 : 0;
  }

  // Turns this thread's scores into `weights`. All threads must call it.
  __device__ void Weigh(const ByRow& scores, float* weights) {
    const ByRow peaks = ReduceRows(scores, Larger());
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      const float peak = Max(largest.at[row], peaks.at[row]);
      const float decay = exp2f(largest.at[row] - Shift(peak));
      largest.at[row] = peak;
      weights[row] = exp2f(scores.at[row] - Shift(peak));
      totals.at[row] = totals.at[row] * decay + weights[row];
      for (ByRow& channel : sums) channel.at[row] *= decay;
    }
  }

  template <typename Cache>
  __device__ void AddValues(const Tile<Cache, Coverage>& tile, int count,
                            int value_size) {
#pragma unroll
    for (int own = 0; own < kOwnChannels; ++own) {
      const int channel = own * kThreads + threadIdx.x;
      if (channel >= value_size) return;
#pragma unroll 4
      for (int i = 0; i < count; ++i) {
        const float value = tile.values[i] ? Widen(tile.values[i][channel]) : 0;
#pragma unroll
        for (int row = 0; row < kRows; ++row)
          sums[own].at[row] += tile.weights[i][row] * value;
      }
    }
  }

  // NaN for a row whose sums are not sound. All threads must call it.
  __device__ ByRow Totals() const {
    ByRow own = totals;
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      for (const ByRow& channel : sums) {
        if (!(fabsf(channel.at[row]) < kLargestSoundSum)) own.at[row] = kNaN;
      }
    }
    return ReduceRows(own, Plus());
  }

  ByRow largest;
  ByRow totals;
  ByRow sums[kOwnChannels] = {};
};

template <typename T, typename Cache, typename Coverage>
__global__ void __launch_bounds__(kThreads)
    AttentionKernel(const Attention attention, const Grid grid) {
  AwaitEarlierKernels();
  __shared__ Tile<Cache, Coverage> tile;
  const int split = blockIdx.x % grid.splits.count;
  const RowBlock block = RowBlock::At(attention, blockIdx.x / grid.splits.count,
                                      grid.row_blocks, kRows);
  const int rows = Min(block.RowCount(attention), kRows);
  if (rows <= 0) return;
  const int head_size = attention.head_size;
  const float scale = attention.scale * attention.k_scales[block.kv_head];
  Running<Coverage> running;
#pragma unroll
  for (int row = 0; row < kRows; ++row) {
    running.Start(row,
                  attention.sinks && split == 0
                      ? attention.sinks[block.HeadOf(attention, row)] * kLog2E
                      : -kInfinity);
    const T* const query = block.VectorOf<T>(attention, attention.q, row);
    for (int i = threadIdx.x; i < head_size; i += kThreads)
      tile.queries[row][i] = query ? Widen(query[i]) * scale : 0;
  }

  const KeyRange keys =
      grid.splits.ShareOf({block.VisibleKeys(attention, 0).begin,
                           block.VisibleKeys(attention, rows - 1).end},
                          split, kThreads);
  const int lead = attention.is_batch_invariant ? keys.begin % kThreads : 0;
  for (int first = keys.begin - lead; first < keys.end; first += kThreads) {
    __syncthreads();
    const int key = first + threadIdx.x;
    const KeyPlace place = key >= keys.begin && key < keys.end
                               ? attention.PlaceOf(block.sequence, key)
                               : KeyPlace{-1, 0};
    ByRow scores{};
    tile.values[threadIdx.x] = nullptr;
    if (attention.Exists(place)) {
      const Cache* const vector =
          attention.k.At<Cache>(place.outer, place.token, block.kv_head);
      scores = grid.has_packed_keys ? Dots<kKeyPack>(tile, vector, head_size)
                                    : Dots<1>(tile, vector, head_size);
      tile.values[threadIdx.x] =
          attention.v.At<Cache>(place.outer, place.token, block.kv_head);
    }
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      scores.at[row] =
          row < rows ? Adjusted(attention, block, row, key, scores.at[row]) : 0;
    }
    running.Weigh(scores, tile.weights[threadIdx.x]);
    __syncthreads();
    running.AddValues(tile, Min(kThreads, keys.end - first),
                      attention.value_size);
  }

  const ByRow totals = running.Totals();
  unsigned unsound = 0;
#pragma unroll
  for (int row = 0; row < kRows; ++row) {
    if (row >= rows) break;
    const float total = totals.at[row];
    const float factor =
        total == 0 ? 0 : attention.v_scales[block.kv_head] / total;
    const SplitRow<T> out(attention, grid.splits, block, row, split);
    const float log2_total = Shift(running.largest.at[row]) + log2f(total);
    if (out.NeedsRedoing(log2_total)) {
      unsound |= 1U << row;
      continue;
    }
#pragma unroll
    for (int own = 0; own < Running<Coverage>::kOwnChannels; ++own) {
      const int channel = own * kThreads + threadIdx.x;
      if (channel < attention.value_size)
        out.Store(channel, running.sums[own].at[row] * factor);
    }
    if (threadIdx.x == 0) out.StoreTotal(log2_total);
  }
  if (unsound != 0 && threadIdx.x < kWarpSize)
    block.RedoEach<T, Cache, Coverage>(attention, 0, unsound);
}

template <typename T, typename Cache, typename Coverage>
void LaunchBlocks(const Context& context, const Attention& attention,
                  WriteSet writes) {
  const unsigned row_blocks =
      CeilDiv(attention.max_queries * attention.group(), kRows);
  const int64_t blocks =
      int64_t{attention.batches} * attention.kv_heads * row_blocks;
  if (blocks == 0) return;
  constexpr int kBlocksAtOnce = 4;
  Scratch scratch(context);
  const Grid grid{
      row_blocks,
      PlanSplits(context, attention, blocks, kBlocksAtOnce, kThreads, scratch),
      attention.head_size % kKeyPack == 0 &&
          attention.k.IsAligned(kKeyPack, sizeof(Cache))};
  Launch<AttentionKernel<T, Cache, Coverage>>(
      context, {blocks * grid.splits.count, kThreads, 0, writes}, attention,
      grid);
  MergeSplits<T, Cache, Coverage>(context, attention, grid.splits, writes);
}

}  // namespace

void Attend(const Context& context, const Attention& attention,
            WriteSet writes) {
  VisitTypes(HalfTypes{}, attention, [&](auto type, auto cache) {
    using T = decltype(type);
    using Cache = decltype(cache);
    if (attention.head_size > HeadCoverage::kWidestKey)
      return LaunchBlocks<T, Cache, LatentCoverage>(context, attention, writes);
    LaunchBlocks<T, Cache, HeadCoverage>(context, attention, writes);
  });
}

}  // namespace infini::ops::cuda::portable
