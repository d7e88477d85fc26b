// One warp's attention over its slices of a tile's keys. Queries, keys and
// values go from memory straight into the tensor cores' registers. The outputs
// are transposed, so that 8 rows fill an mma.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_CLUSTER_WARP_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_CLUSTER_WARP_CUH_

#include "native/nvidia/ops/attention/cluster/merge.cuh"
#include "native/nvidia/ops/attention/head_start.cuh"
#include "native/nvidia/ops/attention/softmax.cuh"
#include "native/nvidia/ptx/mma.cuh"

namespace infini::ops::nvidia::cluster {

// Stands in for a key or a value that is not there, so that no load has a
// condition.
static __device__ const uint4 kZeros[kWidestHead * 2 / sizeof(uint4)] = {};

template <typename T, int kChannels>
class Warp {
 public:
  __device__ Warp(const Attention& attention, const Tile& tile)
      : attention_(attention), tile_(tile) {}

  // Takes the slices at `key`, `key + step` and so on.
  __device__ void Run(const Pass& pass, int key, int step) {
    const int row = Min(Scores::RowOf(0), tile_.rows - 1);
    const T* const query =
        tile_.block.VectorOf<T>(attention_, attention_.q, row) + KeyChannel(0);
    const KeyPlace places[2] = {Locate(key), Locate(key + step)};
    KeyPlace later = Locate(key + 2 * step);
    const Sources sources = Share(Prefetched(places[0]));
    const T* next = Prefetched(places[1]);
    AwaitData(pass);
    if (key >= tile_.keys.end) return;

    Slice slice = Load(sources);
    Chunk queries[kKeyChunks];
#pragma unroll
    for (int i = 0; i < kKeyChunks; ++i)
      queries[i] = *reinterpret_cast<const Chunk*>(query + i * kKeyStep);
#pragma unroll 1
    for (;;) {
      AddSlice(key, queries, slice);
      key += step;
      if (key >= tile_.keys.end) break;
      slice = Load(Share(next));
      // Pages are looked up two slices ahead, so that this waits for no load.
      next = Prefetched(later);
      later = Locate(key + 2 * step);
    }
  }

  __device__ void Publish(RowPart<kChannels> (*parts)[kWarps], int warp) const {
    const float weight = softmax_.WeightOf(0);
    if (Lane() % 4 == 0 && Scores::RowOf(0) < tile_.rows)
      parts[Scores::RowOf(0)][warp].total = {softmax_.ShiftOf(0), weight};
#pragma unroll
    for (int own = 0; own < 2; ++own) {
      const int row = Scores::FirstColumn() + own;
      if (row >= tile_.rows) continue;
#pragma unroll
      for (int i = 0; i < kOutputTiles; i += 2) {
        parts[row][warp].sums[ValueChannel(i / 4) / 4 + i / 2 % 2] = {
            outputs_[i][own], outputs_[i][own + 2], outputs_[i + 1][own],
            outputs_[i + 1][own + 2]};
      }
    }
  }

 private:
  using Chunk = uint4;
  using Scores = Fragments<1, kSliceKeys>;

  static constexpr int kChunkChannels = sizeof(Chunk) / sizeof(T);
  // A lane's, of a vector that four or eight lanes share.
  static constexpr int kKeyChunks = kChannels / kChunkChannels / 4;
  static constexpr int kValueChunks = kKeyChunks / 2;
  static constexpr int kKeyStep = 4 * kChunkChannels;
  static constexpr int kValueStep = 8 * kChunkChannels;
  static constexpr int kOutputTiles = kChannels / 16;

  // Where a lane's first chunks of a slice are.
  struct Sources {
    const T* keys[2];
    const T* values[4];
  };

  struct Slice {
    Chunk keys[2][kKeyChunks];
    Chunk values[4][kValueChunks];
  };

  static __device__ int Lane() { return threadIdx.x % 32; }

  static __device__ int KeyChannel(int chunk) {
    return chunk * kKeyStep + Lane() % 4 * kChunkChannels;
  }

  static __device__ int ValueChannel(int chunk) {
    return chunk * kValueStep + Lane() / 4 * kChunkChannels;
  }

  // Half of the lanes find a key each, and the others its value.
  __device__ KeyPlace Locate(int first_key) const {
    KeyPlace place[1];
    tile_.Locate(attention_, first_key + Lane() % kSliceKeys, 0, place);
    return place[0];
  }

  // The lane's key or value. A prefetch is safe even while the kernel before is
  // writing it.
  __device__ const T* Prefetched(KeyPlace place) const {
    const T* const vector =
        Lane() < kSliceKeys
            ? tile_.VectorAt<T>(attention_, attention_.k, place)
            : tile_.VectorAt<T>(attention_, attention_.v, place);
    if (vector == nullptr) return reinterpret_cast<const T*>(kZeros);
#pragma unroll
    for (int channel = 0; channel < kChannels; channel += kValueStep)
      cuda::PrefetchLine(vector + channel);
    return vector;
  }

  static __device__ Sources Share(const T* vector) {
    const auto address = reinterpret_cast<uintptr_t>(vector);
    const auto from = [&](int lane, int channel) {
      return reinterpret_cast<const T*>(__shfl_sync(~0U, address, lane)) +
             channel;
    };
    Sources sources;
#pragma unroll
    for (int i = 0; i < 2; ++i)
      sources.keys[i] = from(i * 8 + Lane() / 4, KeyChannel(0));
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      sources.values[i] =
          from(kSliceKeys + Scores::FirstColumn() + Scores::ColumnStep(i),
               ValueChannel(0));
    }
    return sources;
  }

  static __device__ Slice Load(const Sources& sources) {
    const uint64_t policy = ptx::CachePolicy(true);
    Slice slice;
#pragma unroll
    for (int i = 0; i < 2 * kKeyChunks; ++i) {
      slice.keys[i % 2][i / 2] =
          ptx::LoadPastL1(sources.keys[i % 2] + i / 2 * kKeyStep, policy);
    }
#pragma unroll
    for (int i = 0; i < 4 * kValueChunks; ++i) {
      slice.values[i % 4][i / 4] =
          ptx::LoadPastL1(sources.values[i % 4] + i / 4 * kValueStep, policy);
    }
    return slice;
  }

  __device__ void AddSlice(int key, const Chunk (&queries)[kKeyChunks],
                           const Slice& slice) {
    Scores scores = Score(queries, slice);
    if (!attention_.HasPlainScores())
      AdjustScores(attention_, tile_.block, Scores::RowOf(0), key, 0, scores);
    if (tile_.NeedsMask(key, kSliceKeys))
      MaskRows</*kHasTree=*/false>(attention_, tile_, 0, key, scores);
    softmax_.Weigh(attention_.ExponentScale(), scores);
    const float decays[2] = {
        __shfl_sync(~0U, softmax_.decays()[0], Scores::FirstColumn() * 4),
        __shfl_sync(~0U, softmax_.decays()[0], Scores::FirstColumn() * 4 + 4)};
    uint32_t weights[4];
    scores.template NarrowInto<T>(weights, 0, 0);
    // A tile of outputs has a pair of channels from each of eight lanes'
    // chunks.
#pragma unroll
    for (int tile = 0; tile < kOutputTiles; ++tile) {
      const auto word = [&](int key) {
        const Chunk& chunk = slice.values[key][tile / 4];
        return tile % 4 < 2 ? (tile % 2 == 0 ? chunk.x : chunk.y)
                            : (tile % 2 == 0 ? chunk.z : chunk.w);
      };
      uint32_t values[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        values[i] = __byte_perm(word(i / 2 * 2), word(i / 2 * 2 + 1),
                                i % 2 == 0 ? 0x5410 : 0x7632);
        outputs_[tile][i] *= decays[i % 2];
      }
      ptx::MultiplyAdd<T>(outputs_[tile], values, weights[0], weights[2]);
    }
  }

  // A product's terms may come in any order, so a lane's are neighbours. The
  // later half of a query's chunk takes the place of the 8 rows that are not
  // there.
  static __device__ Scores Score(const Chunk (&queries)[kKeyChunks],
                                 const Slice& slice) {
    Scores halves[2];
#pragma unroll
    for (int i = 0; i < 2 * kKeyChunks; ++i) {
      const Chunk& query = queries[i / 2];
      const uint32_t factors[4] = {query.x, query.z, query.y, query.w};
      const Chunk& key = slice.keys[i % 2][i / 2];
      ptx::MultiplyAdd<T>(halves[0].tiles[0][i % 2], factors, key.x, key.y);
      ptx::MultiplyAdd<T>(halves[1].tiles[0][i % 2], factors, key.z, key.w);
    }
    halves[0].ForEachIn(
        0, [&](int i, float& score) { score += halves[1].At(1, i); });
    return halves[0];
  }

  const Attention& attention_;
  const Tile& tile_;
  RunningSoftmax<1> softmax_;
  float outputs_[kOutputTiles][4] = {};
};

}  // namespace infini::ops::nvidia::cluster

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_CLUSTER_WARP_CUH_
