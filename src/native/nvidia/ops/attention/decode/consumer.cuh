// The warps that compute. Each has up to 16 rows, and a softmax of its own over
// its crew's slices.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_DECODE_CONSUMER_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_DECODE_CONSUMER_CUH_

#include "native/nvidia/ops/attention/decode/epilogue.cuh"
#include "native/nvidia/ops/attention/decode/products.cuh"

namespace infini::ops::nvidia::decode {

template <typename S>
class Consumer {
 public:
  __device__ Consumer(const Attention& attention, const Plan& plan,
                      typename S::Shared& shared, int warp)
      : attention_(attention),
        plan_(plan),
        shared_(shared),
        warp_(warp),
        tiles_(shared.tile_ring),
        slices_(shared.slice_ring, plan.slices) {}

  __device__ void Run() {
    for (tiles_.AwaitFull(); ptx::Uniform(tile().rows) > 0;
         tiles_.AwaitFull()) {
      const Crew crew(warp_, ptx::Uniform(tile().rows));
      typename S::Softmax softmax;
      typename S::Outputs outputs;
      Queries<S> queries(attention_, tile(), crew.first_row,
                         plan_.sharing.pass);
      const float value_scale =
          S::kIsFloat8 ? attention_.v_scales[tile().block.kv_head] : 1;
      AddSlices(crew, queries, softmax, outputs);
      if (StoreTile<S>(attention_, plan_.sharing, tile(), crew, value_scale,
                       softmax, outputs, shared_) &&
          warp_ == 0) {
        shared_.unsound.template Redo<typename S::T, typename S::Cache>(
            attention_, tile());
      }
      __syncwarp();
      tiles_.ReleaseByEachLaneAndAdvance();
    }
  }

 private:
  __device__ const Tile& tile() const { return shared_.tiles[tiles_.stage()]; }

  __device__ void AddSlices(const Crew& crew, Queries<S>& queries,
                            typename S::Softmax& softmax,
                            typename S::Outputs& outputs) {
    const int end = ptx::Uniform(tile().keys.end);
    const KeyRange unmasked{ptx::Uniform(tile().unmasked.begin),
                            ptx::Uniform(tile().unmasked.end)};
    int key = ptx::Uniform(tile().keys.begin);
    // Passes slices, but none beyond the tile's last.
    const auto skip = [&](int count) {
      slices_.Advance(Clamp(CeilDiv(end - key, S::kSliceKeys), 0, count));
      key += count * S::kSliceKeys;
    };
    skip(crew.number);
    queries.MatchKeys(ptx::Uniform(tile().rows) > crew.first_row + 8);
#pragma unroll 1
    for (; key < end; skip(crew.count())) {
      // Another crew may have had this stage last, and its copies be pending.
      slices_.AwaitEmpty();
      slices_.AwaitFull();

      const typename S::Slice& slice = shared_.SliceAt(slices_.stage());
      typename S::Scores scores;
      queries.Score(slice.keys, scores);
      if (!attention_.HasPlainScores())
        AdjustRows(attention_, tile().block, crew.first_row, key, scores);
      if (key < unmasked.begin || key + S::kSliceKeys > unmasked.end)
        MaskRows(attention_, tile(), crew.first_row, key, scores);
      softmax.Weigh(attention_.ExponentScale(), scores);
      Decay(softmax.decays(), outputs);
      if constexpr (S::kIsFloat8) {
        AddFloat8Values<S>(slice.values, scores, outputs);
      } else {
        sm80::AddValues<typename S::T>(slice.values, scores, outputs);
      }
      // For the warps of the other crews too.
      shared_.slice_ring.empty[slices_.stage()].Arrive(crew.count());
    }
  }

  const Attention& attention_;
  const Plan& plan_;
  typename S::Shared& shared_;
  const int warp_;
  RingCursor<kTileStages> tiles_;
  RingCursor<kMostSlices> slices_;
};

}  // namespace infini::ops::nvidia::decode

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_DECODE_CONSUMER_CUH_
