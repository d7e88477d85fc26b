// The main loop. A warpgroup scores one block of keys while it sums the values
// of the block before, even across tiles, so the tensor cores do not drain
// between them. Two warpgroups ping-pong: one's softmax runs during the
// other's wgmma.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_CONSUMER_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_CONSUMER_CUH_

#include "native/nvidia/ops/attention/sm90/epilogue.cuh"
#include "native/nvidia/ops/attention/sm90/merge.cuh"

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
    if (warpgroup_ == 1) PassTurn();
    StartScores();
    ptx::WaitForProducts<0>();
    WeighScores();
    NarrowWeights();
    for (bool goes_on = true; goes_on;) {
      bool adds = false;
      for (; first_key_ < end_key_; adds = true) {
        keys_.AwaitFull();
        StartScoresAndValues(adds);
        // The condition always holds. Without a branch, ptxas would wait for
        // the PV wgmma before the softmax, and lose their overlap.
        if (plan_.exponent_scale > 0) WeighScores();
        FinishValues();
        softmax_.Rescale(outputs_);
        NarrowWeights();
      }
      queries_.ReleaseAndAdvance();
      const typename S::Softmax finished = softmax_;
      const int finished_stage = tiles_.stage();
      tiles_.Advance();
      goes_on = BeginTile();
      StartScoresAndValues(adds);  // After the last tile, the scores are of
                                   // stale keys, and unused.
      if (goes_on) WeighScores();
      FinishValues();
      NarrowWeights();
      Store(finished_stage, finished);
    }
  }

 private:
  using T = typename S::T;
  static constexpr int kRowBytes = kStripWidth * sizeof(T);
  static constexpr int kFirstTurnBarrier = 2;

  // Waits for its queries and first keys.
  __device__ bool BeginTile() {
    tiles_.AwaitFull();
    const Tile& tile = shared_.tiles[tiles_.stage()];
    if (tile.rows == 0) return false;
    first_key_ = tile.keys.begin;
    end_key_ = tile.keys.end;
    unmasked_ = tile.unmasked;
    softmax_ = {};
    queries_.AwaitFull();
    keys_.AwaitFull();
    return true;
  }

  __device__ void StartScores() {
    const ptx::SharedMatrix queries(
        shared_.queries[queries_.stage()].address() +
        warpgroup_ * 64 * kRowBytes);
    const ptx::SharedMatrix keys(shared_.keys[keys_.stage()].address());
    ptx::BeginProducts();
#pragma unroll
    for (int channel = 0; channel < S::kHeadSize; channel += 16) {
      const int strip = channel / kStripWidth;
      const int bytes = channel % kStripWidth * sizeof(T);
      ptx::StartProduct<T, S::kKeys>(
          scores_.tiles[0], queries.At(strip * S::Queries::kStripBytes + bytes),
          keys.At(strip * S::Keys::kStripBytes + bytes), channel > 0);
    }
    ptx::EndProducts();
  }

  __device__ void StartValues(bool adds) {
    constexpr int kWidth = Min(S::kHeadSize, 128);
    const ptx::SharedMatrix values(shared_.values[values_.stage()].address(),
                                   S::Keys::kStripBytes);
    ptx::BeginProducts();
#pragma unroll
    for (int key = 0; key < S::kKeys; key += 16) {
#pragma unroll
      for (int channel = 0; channel < S::kHeadSize; channel += kWidth) {
        const int bytes =
            channel / kStripWidth * S::Keys::kStripBytes + key * kRowBytes;
        ptx::StartProduct<T, kWidth, true>(&outputs_.tiles[0][channel / 8],
                                           weights_[key / 16], values.At(bytes),
                                           adds || key > 0);
      }
    }
    ptx::EndProducts();
  }

  // Returns when the scores are ready.
  __device__ void StartScoresAndValues(bool adds) {
    AwaitTurn();
    StartScores();
    values_.AwaitFull();
    StartValues(adds);
    PassTurn();
    ptx::WaitForProducts<1>();
  }

  // Of the thread's own rows from `kFirst` to `kEnd`.
  template <int kFirst, int kEnd>
  __device__ void WeighRows(const RowBlock& block) {
    if (!plan_.has_plain_scores) {
#pragma unroll
      for (int own = kFirst; own < kEnd; ++own)
        AdjustScores(attention_, block, S::RowOf(own), first_key_, own,
                     scores_);
    }
    if (first_key_ < unmasked_.begin || first_key_ + S::kKeys > unmasked_.end) {
#pragma unroll
      for (int own = kFirst; own < kEnd; ++own)
        MaskScores(block.VisibleKeys(attention_, S::RowOf(own)), first_key_,
                   own, scores_);
    }
    softmax_.template Weigh<kFirst, kEnd>(plan_.exponent_scale, scores_);
  }

  __device__ void WeighScores() {
    Pin(scores_);
    keys_.ReleaseAndAdvance();
    const RowBlock& block = shared_.tiles[tiles_.stage()].block;
    WeighRows<0, S::kIsDecode ? 1 : 2>(block);
    // Second rows start at the ninth, which decode seldom has.
    if (S::kIsDecode && plan_.tile_queries * attention_.group() > 8) {
      WeighRows<1, 2>(block);
    } else if (S::kIsDecode) {
      // Left as they are, they would make ptxas serialize the wgmma.
      scores_.ForEachIn(1, [](int, float& score) { score = 0; });
    }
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
    RowSet& unsound = shared_.unsound_rows[stage];
    const bool marks =
        S::kIsDecode && tile.sharers > 1
            ? StoreSharedRows<S>(attention_, plan_, tile, softmax, outputs_,
                                 unsound)
            : StoreRows<S>(attention_, tile, softmax, outputs_, unsound);
    __syncwarp();
    if constexpr (S::kIsDecode) {
      if (__builtin_expect(__any_sync(~0U, marks), 0))
        RedoRows<T>(attention_, tile, unsound);
    } else if (threadIdx.x % 32 == 0) {
      shared_.stored[stage].Arrive();
    }
    tiles_.Release(stage);
  }

  __device__ void AwaitTurn() {
    if constexpr (S::kConsumers == 2)
      ptx::SyncThreads<2 * ptx::kWarpgroupSize>(kFirstTurnBarrier + warpgroup_);
  }

  __device__ void PassTurn() {
    if constexpr (S::kConsumers == 2)
      ptx::ArriveWithoutWaiting<2 * ptx::kWarpgroupSize>(kFirstTurnBarrier + 1 -
                                                         warpgroup_);
  }

  template <typename Sums>
  static __device__ void Pin(Sums& sums) {
#pragma unroll
    for (int own = 0; own < 2; ++own)
      sums.ForEachIn(own, [](int, float& value) { ptx::Pin(value); });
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
  typename S::Softmax softmax_;
  typename S::Scores scores_;
  uint32_t weights_[S::kKeys / 16][4];
  typename S::Outputs outputs_;
};

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_CONSUMER_CUH_
