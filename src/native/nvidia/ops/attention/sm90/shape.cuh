// How a block of threads divides its work, and what its warps share.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_SHAPE_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_SHAPE_CUH_

#include "native/nvidia/ops/attention/sm90/plan.h"
#include "native/nvidia/ops/attention/sm90/products.cuh"
#include "native/nvidia/ops/attention/sm90/store_vector.cuh"
#include "native/nvidia/ops/attention/softmax.cuh"
#include "native/nvidia/tile/ring.cuh"

namespace infini::ops::nvidia::sm90 {

// The channels are padded. A consumer is a warpgroup that computes 64 rows. The
// general kernel has a further warpgroup to gather what TMA cannot load, and
// has the rarer options: scores that are not plain, tree masks, and split keys.
template <typename Element, int kKeyChannels, int kValueChannels, int kStepKeys,
          int kConsumerGroups = 2, bool kGeneral = false>
struct Shape {
  using T = Element;
  static constexpr int kHeadSize = kKeyChannels;
  static constexpr int kValueSize = kValueChannels;
  static constexpr int kKeys = kStepKeys;
  static constexpr int kConsumers = kConsumerGroups;
  static constexpr bool kIsGeneral = kGeneral;

  static constexpr int kRows = 64 * kConsumers;
  static constexpr int kWarpgroups = kConsumers + (kIsGeneral ? 2 : 1);
  static constexpr int kThreads = kWarpgroups * ptx::kWarpgroupSize;
  static constexpr int kConsumerRegisters = kConsumers == 3 ? 160
                                            : kIsGeneral    ? 208
                                                            : 232;
  static constexpr int kProducerRegisters = kConsumers == 3 ? 32
                                            : kIsGeneral    ? 48
                                                            : 40;
  // In registers, where there is room.
  static constexpr bool kHoldsQueries = kWarpgroups == 3 && kHeadSize <= 192;

  using Queries = Strips<T, kRows, RoundUp(kHeadSize, kStripWidth)>;
  using Keys = Strips<T, kKeys, RoundUp(kHeadSize, kStripWidth)>;
  using Values = Strips<T, kKeys, RoundUp(kValueSize, kStripWidth)>;
  using Scores = Fragments<1, kKeys>;
  using Outputs = Fragments<1, kValueSize>;
  using Softmax = RunningSoftmax<2>;

  static constexpr int kRoom = (226 << 10) - 4 * kConsumers * sizeof(Exchange);
  static constexpr int kStepBytes = sizeof(Keys) + sizeof(Values);
  // Widening float8 wants a third stage.
  static constexpr int kWantedBytes = (kIsGeneral ? 3 : 2) * kStepBytes;
  static constexpr int kQueryStages =
      !kHoldsQueries && 2 * sizeof(Queries) + kWantedBytes <= kRoom ? 2 : 1;
  static constexpr int kKeyStages =
      Min<int>((kRoom - kQueryStages * sizeof(Queries)) / kStepBytes, 4);
  static constexpr int kTileStages = 3;
  static_assert(kKeyStages >= 2);

  // Of a consumer's warp. The consumers come first.
  static __device__ int WarpFirstRow() { return threadIdx.x / 32 * 16; }

  struct Shared {
    Queries queries[kQueryStages];
    Keys keys[kKeyStages];
    Values values[kKeyStages];
    Exchange exchanges[4 * kConsumers];
    Tile tiles[kTileStages];
    // The consumers mark these, and then arrive at `stored`.
    UnsoundRows<kRows> unsound_rows[kTileStages];
    ptx::Barrier stored[kTileStages];
    Ring<kQueryStages> query_ring;
    Ring<kKeyStages> key_ring;
    Ring<kKeyStages> value_ring;
    Ring<kTileStages> tile_ring;
    ptx::Barrier edge_values;
  };
};

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_SHAPE_CUH_
