// Which tiles a block takes. One warp works it out on the device, from the real
// lengths, so a captured graph stays balanced when they change.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_SCHEDULER_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_SCHEDULER_CUH_

#include "native/nvidia/ops/attention/sm90/shape.cuh"

namespace infini::ops::nvidia::sm90 {

// Numbers items through the sequences, `count_of(sequence)` in each, and finds
// the sequences of ascending numbers. Each lane looks at one of 32 at a time.
template <typename CountOf>
class SequenceWalk {
 public:
  __device__ SequenceWalk(const Attention& attention, CountOf count_of)
      : attention_(attention), count_of_(count_of) {}

  // Returns false past the last item.
  __device__ bool Seek(int64_t item, Sequence& sequence, int64_t& first_item) {
    for (int64_t passed; item >= (passed = __shfl_sync(~0U, end_, 31));) {
      first_batch_ += 32;
      if (first_batch_ >= attention_.batches) return false;
      count_ = CountAt(first_batch_);
      FindEnds(passed);
    }
    const int lane = __popc(__ballot_sync(~0U, end_ <= item));
    first_item = __shfl_sync(~0U, end_ - count_, lane);
    sequence = attention_.SequenceAt<BasicCoverage>(first_batch_ + lane);
    return true;
  }

  // Comes before any `Seek`, which it spares the first 32 sequences.
  __device__ int64_t Total() {
    first_batch_ = 0;
    count_ = CountAt(0);
    int64_t later = 0;
    if (attention_.batches > 32) {
#pragma unroll 4
      for (int first = 32; first < attention_.batches; first += 32)
        later += CountAt(first);
      later = cuda::ReduceLanes(later, 32, cuda::Plus());
    }
    FindEnds(0);
    return __shfl_sync(~0U, end_, 31) + later;
  }

 private:
  __device__ void FindEnds(int64_t passed) {
    end_ = count_;
#pragma unroll
    for (int distance = 1; distance < 32; distance *= 2) {
      const int64_t earlier = __shfl_up_sync(~0U, end_, distance);
      if (threadIdx.x % 32 >= distance) end_ += earlier;
    }
    end_ += passed;
  }

  __device__ int64_t CountAt(int first_batch) const {
    const int batch = first_batch + threadIdx.x % 32;
    const int64_t count = count_of_(attention_.SequenceAt<BasicCoverage>(
        Min(batch, attention_.batches - 1)));
    return batch < attention_.batches ? count : 0;
  }

  const Attention& attention_;
  CountOf count_of_;
  int first_batch_ = -32;
  int64_t count_ = 0;
  int64_t end_ = 0;
};

// With all the keys that its rows see.
__device__ inline Tile TileOf(const Attention& attention, const Plan& plan,
                              const Sequence& sequence, int kv_head,
                              int first_query) {
  const int queries = Min(plan.tile_queries, sequence.queries - first_query);
  const KeyRange top = attention.VisibleKeys(sequence, first_query);
  const KeyRange bottom =
      attention.VisibleKeys(sequence, first_query + queries - 1);
  const int begin =
      attention.block_table ? top.begin & -plan.box_keys : top.begin;
  return {{sequence, kv_head, first_query * attention.group()},
          queries * attention.group(),
          {begin, Max(bottom.end, begin + 1)},
          {bottom.begin, top.end},
          Clamp(sequence.keys > 0 ? 1 - top.end : queries, 0, queries) *
              attention.group(),
          1};
}

// Blocks claim whole tiles as they become free. Within a sequence, a few KV
// heads at a time stay in the L2 cache, and their longest tiles go first.
template <typename Take>
__device__ void ClaimTiles(const Attention& attention, const Plan& plan,
                           Take take) {
  const auto tiles_of = [&](const Sequence& sequence) {
    return CeilDiv(sequence.queries, plan.tile_queries);
  };
  SequenceWalk walk(attention, [&](const Sequence& sequence) {
    return tiles_of(sequence) * attention.kv_heads;
  });
  const bool is_leader = threadIdx.x % 32 == 0;
  Sequence sequence;
  for (int64_t item = blockIdx.x, first_item;
       walk.Seek(item, sequence, first_item);) {
    const unsigned tiles = tiles_of(sequence);
    const unsigned number = item - first_item;
    const unsigned first_head =
        number / (tiles * plan.heads_in_cache) * plan.heads_in_cache;
    const unsigned heads =
        Min<unsigned>(plan.heads_in_cache, attention.kv_heads - first_head);
    const unsigned within = number - first_head * tiles;
    take(TileOf(attention, plan, sequence, first_head + within % heads,
                (tiles - 1 - within / heads) * plan.tile_queries));
    item = gridDim.x +
           int64_t{__shfl_sync(
               ~0U, is_leader ? atomicAdd(&plan.counters[0], 1) : 0, 0)};
  }
  // The last block to finish claiming clears the count.
  if (is_leader && atomicInc(&plan.counters[1], gridDim.x - 1) == gridDim.x - 1)
    plan.counters[0] = 0;
}

// Each sequence has one tile a KV head. All their blocks of keys are laid end
// to end, and each team takes an equal stretch. A team's KV heads lie side by
// side in memory, so it reads whole rows of the cache. `take` returns whether
// to go on.
template <typename S, typename Take>
__device__ void ShareKeys(const Attention& attention, const Plan& plan,
                          Take take) {
  const auto blocks_of = [&](const Sequence& sequence) {
    const KeyRange keys = TileOf(attention, plan, sequence, 0, 0).keys;
    return sequence.queries > 0 ? CeilDiv(keys.end - keys.begin, S::kKeys) : 0;
  };
  // A short decode waits for all this, so it divides as seldom as it can.
  const int team_bits = __ffs(plan.team_size) - 1;
  const int64_t rounds = attention.kv_heads >> team_bits;
  SequenceWalk walk(attention, [&](const Sequence& sequence) {
    return blocks_of(sequence) * rounds;
  });
  const unsigned member = blockIdx.x & (plan.team_size - 1);
  const int64_t total = walk.Total();
  // Merging costs about as much as this many blocks, so one team takes so few.
  constexpr int kUnsplitBlocks = 5;
  const int64_t stretch =
      total <= kUnsplitBlocks ? total : CeilDiv(total, gridDim.x >> team_bits);
  int64_t item = (blockIdx.x >> team_bits) * stretch;
  const int64_t end = item + stretch;
  Sequence sequence;
  for (int64_t first_item;
       item < end && walk.Seek(item, sequence, first_item);) {
    const int blocks = blocks_of(sequence);
    const int round =
        item - first_item < blocks ? 0 : (item - first_item) / blocks;
    first_item += int64_t{round} * blocks;
    Tile tile =
        TileOf(attention, plan, sequence, round * plan.team_size + member, 0);
    const int64_t stop = Min(first_item + blocks, end);
    tile.keys = {
        tile.keys.begin + static_cast<int>(item - first_item) * S::kKeys,
        tile.keys.begin + static_cast<int>(stop - first_item) * S::kKeys};
    if (stop - item < blocks) {
      const int first_team = first_item / stretch;
      tile.sharers = (first_item + blocks - 1) / stretch - first_team + 1;
      tile.first_sharer = first_team * plan.team_size + member;
    }
    if (!take(tile)) return;
    item = stop;
  }
}

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_SCHEDULER_CUH_
