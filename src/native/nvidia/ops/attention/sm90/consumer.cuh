// The main loop. A warpgroup scores one block of keys while it sums the values
// of the block before, even across tiles, so the tensor cores do not drain
// between them. The warpgroups ping-pong: one's softmax runs during the others'
// wgmma.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_CONSUMER_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_CONSUMER_CUH_

#include "native/nvidia/ops/attention/sm90/epilogue.cuh"
#include "native/nvidia/ptx/pinned.cuh"

namespace infini::ops::nvidia::sm90 {

template <typename S>
class Consumer {
 public:
  __device__ Consumer(const Attention& attention, const Plan& plan,
                      typename S::Shared& shared, int warpgroup)
      : attention_(attention),
        plan_(plan),
        shared_(shared),
        warpgroup_(warpgroup),
        tiles_(shared.tile_ring),
        queries_(shared.query_ring),
        keys_(shared.key_ring),
        values_(shared.value_ring) {}

  __device__ void Run() {
    if (!BeginTile()) return;
    if (warpgroup_ == S::kConsumers - 1) PassTurn();
    AwaitTurn();
    Score();
    PassTurn();
    ptx::WaitForProducts<0>();
    WeighAnyBlock();
    NarrowWeights();
    do {
      // Short tiles keep to one body, since two overflow the instruction cache.
      if (end_key_ - first_key_ > 2 * S::kKeys) TakeUnmaskedBlocks();
    } while (TakeAnyBlock());
  }

 private:
  using T = typename S::T;
  static constexpr int kFirstTurnBarrier = 1;
  // Longer turns keep two warpgroups' exponentials apart. With wider heads,
  // they would leave the tensor cores idle.
  static constexpr bool kFindsPeaksInTurn =
      S::kConsumers == 2 && S::kHeadSize <= 96;

  // Of a positive number. Only a branch keeps ptxas from moving work across the
  // wait for the PV wgmma, or across a turn, which would lose their overlap.
  static __device__ bool IsAlwaysTrue(int positive) { return positive > 0; }

  __device__ void TakeUnmaskedBlocks() {
    for (; first_key_ < end_key_ && !NeedsMask(); first_key_ += S::kKeys) {
      keys_.AwaitFull();
      StartScoresAndValues();
      if constexpr (!kFindsPeaksInTurn) PassTurn();
      ptx::WaitForProducts<1>();
      if (IsAlwaysTrue(plan_.heads_in_cache)) WeighUnmaskedBlock();
      FinishValues();
      Decay(softmax_.decays(), outputs_);
      NarrowWeights();
      adds_ = true;
    }
  }

  // It may be the next tile's first. Returns whether there was one.
  __device__ bool TakeAnyBlock() {
    const bool ends_tile = first_key_ >= end_key_;
    const typename S::Softmax finished = softmax_;
    const int finished_stage = tiles_.stage();
    bool goes_on = true;
    if (ends_tile) {
      EndTile();
      goes_on = BeginTile();
    } else {
      keys_.AwaitFull();
    }
    // After the last tile, the scores are of stale keys, and unused.
    StartScoresAndValues();
    PassTurn();
    ptx::WaitForProducts<1>();
    if (goes_on) WeighAnyBlock();
    FinishValues();
    if (!ends_tile) Decay(softmax_.decays(), outputs_);
    NarrowWeights();
    if (ends_tile) Store(finished_stage, finished);
    adds_ = !ends_tile;
    return goes_on;
  }

  __device__ const Tile& tile() const { return shared_.tiles[tiles_.stage()]; }

  // Waits for its queries and first keys.
  __device__ bool BeginTile() {
    tiles_.AwaitFull();
    if (ptx::Uniform(tile().rows) == 0) return false;
    first_key_ = ptx::Uniform(tile().keys.begin);
    end_key_ = ptx::Uniform(tile().keys.end);
    unmasked_ = {ptx::Uniform(tile().unmasked.begin),
                 ptx::Uniform(tile().unmasked.end)};
    if constexpr (S::kIsGeneral)
      key_scale_ = attention_.k_scales[tile().block.kv_head];
    softmax_ = {};
    queries_.AwaitFull();
    held_.Load(shared_.queries[queries_.stage()], 64 * warpgroup_);
    if constexpr (S::kHoldsQueries) {
      __syncwarp();
      queries_.ReleaseAndAdvance();
    }
    keys_.AwaitFull();
    return true;
  }

  __device__ void EndTile() {
    if constexpr (!S::kHoldsQueries) queries_.ReleaseAndAdvance();
    tiles_.Advance();
  }

  __device__ void Score() {
    StartScores<T, S::kHeadSize>(held_, shared_.queries[queries_.stage()],
                                 64 * warpgroup_, shared_.keys[keys_.stage()],
                                 scores_);
  }

  __device__ void StartScoresAndValues() {
    AwaitTurn();
    Score();
    values_.AwaitFull();
    StartWeightedSums<T>(weights_, shared_.values[values_.stage()], 0, adds_,
                         outputs_);
  }

  __device__ bool NeedsMask() const {
    return first_key_ < unmasked_.begin ||
           first_key_ + S::kKeys > unmasked_.end;
  }

  __device__ void ReceiveScores() {
    Pin(scores_);
    keys_.ReleaseAndAdvance();
    if constexpr (S::kIsGeneral) {
      if (attention_.cache_dtype != kDataTypeOf<T>) {
        scores_.Scale(0, key_scale_);
        scores_.Scale(1, key_scale_);
      }
      if (!plan_.has_plain_scores)
        AdjustRows(attention_, tile().block, S::WarpFirstRow(), first_key_,
                   scores_);
    }
  }

  __device__ void WeighUnmaskedBlock() {
    ReceiveScores();
    softmax_.FollowPeaks(plan_.exponent_scale, scores_);
    if (!kFindsPeaksInTurn || IsAlwaysTrue(plan_.tile_queries)) {
      if constexpr (kFindsPeaksInTurn) PassTurn();
      softmax_.Exponentiate(plan_.exponent_scale, scores_);
    }
    Pin(scores_);
  }

  __device__ void WeighAnyBlock() {
    ReceiveScores();
    if (NeedsMask())
      MaskRows<S::kIsGeneral>(attention_, tile(), S::WarpFirstRow(), first_key_,
                              scores_);
    softmax_.Weigh(plan_.exponent_scale, scores_);
    Pin(scores_);
    first_key_ += S::kKeys;
  }

  __device__ void FinishValues() {
    ptx::WaitForProducts<0>();
    Pin(outputs_);
    values_.ReleaseAndAdvance();
  }

  __device__ void NarrowWeights() {
    Pin(scores_);
#pragma unroll
    for (int step = 0; step < S::kKeys / 16; ++step)
      scores_.template NarrowInto<T>(weights_[step], 0, step);
  }

  __device__ void Store(int stage, const typename S::Softmax& softmax) {
    const Tile& tile = shared_.tiles[stage];
    const Exchange& exchange = shared_.exchanges[threadIdx.x / 32];
    if (S::kIsGeneral && ptx::Uniform(tile.sharers) > 1) {
      StoreParts<S>(attention_, plan_.sharing, tile, softmax, outputs_,
                    exchange);
    } else {
      StoreRows<S>(attention_, tile, softmax, outputs_, exchange,
                   shared_.unsound_rows[stage]);
    }
    shared_.stored[stage].Arrive();
    tiles_.ReleaseByEachLane(stage, false);
  }

  __device__ void AwaitTurn() {
    ptx::SyncThreads<2 * ptx::kWarpgroupSize>(kFirstTurnBarrier + warpgroup_);
  }

  __device__ void PassTurn() {
    const int next = warpgroup_ + 1 < S::kConsumers ? warpgroup_ + 1 : 0;
    ptx::ArriveWithoutWaiting<2 * ptx::kWarpgroupSize>(kFirstTurnBarrier +
                                                       next);
  }

  const Attention& attention_;
  const Plan& plan_;
  typename S::Shared& shared_;
  const int warpgroup_;
  RingCursor<S::kTileStages> tiles_;
  RingCursor<S::kQueryStages> queries_;
  RingCursor<S::kKeyStages> keys_;
  RingCursor<S::kKeyStages> values_;

  int first_key_;  // Of the next block to be weighed.
  int end_key_;
  KeyRange unmasked_;
  float key_scale_;
  bool adds_ = false;  // Whether the next values add to the outputs.
  HeldRows<S::kHoldsQueries ? S::kHeadSize : 0> held_;
  typename S::Softmax softmax_;
  typename S::Scores scores_;
  uint32_t weights_[S::kKeys / 16][4];
  typename S::Outputs outputs_;
};

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_CONSUMER_CUH_
