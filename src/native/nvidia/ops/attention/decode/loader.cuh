// The warps that load the keys and the values. Both run the scheduler.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_DECODE_LOADER_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_DECODE_LOADER_CUH_

#include "native/nvidia/ops/attention/copy_vectors.cuh"
#include "native/nvidia/ops/attention/decode/shape.cuh"
#include "native/nvidia/ops/attention/split/scheduler.cuh"
#include "native/nvidia/ptx/tma.cuh"

namespace infini::ops::nvidia::decode {

template <typename S>
class Loader {
 public:
  __device__ Loader(const Attention& attention, const Plan& plan,
                    typename S::Shared& shared, bool of_values)
      : attention_(attention),
        plan_(plan),
        shared_(shared),
        of_values_(of_values),
        heads_(of_values ? attention.v : attention.k),
        bytes_((of_values ? attention.value_size : attention.head_size) *
               sizeof(Cache)),
        policy_(ptx::CachePolicy(true)),
        tiles_(shared.tile_ring),
        slices_(shared.slice_ring, plan.slices) {}

  __device__ void Run() {
    AwaitIndices(plan_.sharing.pass);
    ShareKeys(attention_, plan_.sharing, threadIdx.x == kConsumerThreads,
              [&](const Tile& tile) { Load(tile); });
    Announce({});
    ptx::WaitForCopies();
  }

 private:
  using Cache = typename S::Cache;
  using Vectors = typename S::Vectors;
  static constexpr int kBatch = 4;  // Of slices.
  static constexpr int kBatchKeys = kBatch * S::kSliceKeys;

  __device__ void Announce(const Tile& tile) {
    start_.MeetOnce();
    if (of_values_) return;
    ptx::Barrier& full = tiles_.AwaitEmpty();
    if (threadIdx.x % 32 == 0) {
      shared_.tiles[tiles_.stage()] = tile;
      full.Arrive();
    }
    tiles_.Advance();
  }

  __device__ Vectors& NextVectors() const {
    return (&shared_.SliceAt(slices_.stage()).keys)[of_values_];
  }

  // TMA takes the slices that need no zeros.
  __device__ void Load(const Tile& tile) {
    Announce(tile);
    const KeyRange keys = tile.keys;
    KeyRange boxed{keys.end, keys.end};
#if __CUDA_ARCH__ >= 900
    if (plan_.maps.box_keys > 0) {
      const Sequence& sequence = tile.block.sequence;
      boxed = {Max(RoundUp(attention_.FirstSeenKey(sequence), S::kSliceKeys),
                   keys.begin),
               Min(sequence.keys & -S::kSliceKeys, keys.end)};
    }
#endif
#pragma unroll 1
    for (int first = keys.begin; first < keys.end;) {
      first = first >= boxed.begin && first < boxed.end
                  ? LoadBoxes(tile, first, boxed.end)
                  : LoadRows(tile, first,
                             first < boxed.begin ? Min(boxed.begin, keys.end)
                                                 : keys.end);
    }
  }

  // The lanes look up a box each, and then start the copies of their own.
  // Returns the first key that it leaves.
  __device__ int LoadBoxes(const Tile& tile, int first, int end) {
#if __CUDA_ARCH__ >= 900
    const CUtensorMap& map = of_values_ ? plan_.maps.v : plan_.maps.k;
    const int lane = threadIdx.x % 32;
    const int own_key = first + lane * plan_.maps.box_keys;
    KeyPlace place[1];
    tile.Locate(attention_, own_key, 0, place);
    end = Min(end, first + 32 * plan_.maps.box_keys);
    AwaitData(plan_.sharing.pass);
#pragma unroll 1
    for (; first < end; first += S::kSliceKeys, slices_.Advance()) {
      ptx::Barrier& full = slices_.AwaitEmpty();
      lane == 0 ? full.ArriveExpecting(sizeof(Vectors::strips)) : full.Arrive();
      if (InRange(own_key - first, S::kSliceKeys)) {
        int4 corner{0, place[0].token, tile.block.kv_head, place[0].outer};
        for (auto& strip : NextVectors().strips) {
          ptx::LoadBox(strip[own_key - first], map, corner, full, policy_);
          corner.x += Vectors::kStripBytes / sizeof(Cache);
        }
      }
      __syncwarp();
    }
#endif
    return first;
  }

  // Lane l looks up key l of each slice, a batch ahead.
  __device__ int LoadRows(const Tile& tile, int first, int end) {
    KeyPlace places[kBatch];
    const auto locate = [&](int first_key) {
      tile.Locate(attention_, first_key + threadIdx.x % S::kSliceKeys,
                  S::kSliceKeys, places);
    };
    locate(first);
    AwaitData(plan_.sharing.pass);
#pragma unroll 1
    while (first < end) {
      const Cache* vectors[kBatch];
#pragma unroll
      for (int i = 0; i < kBatch; ++i)
        vectors[i] = tile.VectorAt<Cache>(attention_, heads_, places[i]);
      const int batch_end = Min(first + kBatchKeys, end);
      if (batch_end < end) locate(batch_end);
#pragma unroll 1
      for (; first < batch_end; first += S::kSliceKeys, slices_.Advance()) {
        ptx::Barrier& full = slices_.AwaitEmpty();
        plan_.has_whole_chunks ? StartRows<16>(vectors[0], NextVectors())
                               : StartRows<8>(vectors[0], NextVectors());
        full.ArriveAfterCopies();
#pragma unroll
        for (int i = 1; i < kBatch; ++i) vectors[i - 1] = vectors[i];
      }
    }
    return first;
  }

  template <int kPieceBytes>
  __device__ void StartRows(const Cache* own, Vectors& vectors) const {
    constexpr int kLanes = kPieceBytes == 16 && S::kBytes > 64 ? 8 : 4;
    using Pieces = VectorPieces<S::kSliceKeys, S::kBytes, kLanes, kPieceBytes>;
    const uint32_t first = ptx::Pinned(
        vectors.Address(Pieces::FirstRow(), Pieces::FirstByte() / 16) +
        Pieces::FirstByte() % 16);
    Pieces::ForEach(
        own, bytes_, [&](int rows, int bytes, const void* from, bool exists) {
          const bool fits = bytes + Pieces::FirstByte() < S::kBytes;
          const int twist = Vectors::Twist(rows, bytes / 16);
          const int offset = Vectors::Offset(rows, bytes / 16);
          if constexpr (kPieceBytes == 16) {
            ptx::CopyOrClear16If(fits, first, twist, offset, from, exists,
                                 policy_);
          } else {
            ptx::CopyOrClear8If(fits, (first ^ twist) + offset, from, exists);
          }
        });
  }

  const Attention& attention_;
  const Plan& plan_;
  typename S::Shared& shared_;
  const bool of_values_;
  const Heads heads_;
  const int bytes_;
  const uint64_t policy_;
  StartOfBlock start_;
  RingCursor<kTileStages> tiles_;
  RingCursor<kMostSlices> slices_;
};

}  // namespace infini::ops::nvidia::decode

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_DECODE_LOADER_CUH_
