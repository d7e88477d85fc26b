#include "native/nvidia/ops/attention/choice.h"

#include "native/nvidia/ops/attention/cache_maps.h"
#include "native/nvidia/ops/attention/split/sharing.h"

namespace infini::ops::nvidia {

namespace {

constexpr int kLargestGroup = 64;

bool SuitsHopper(Gpu gpu, const Attention& attention) {
  return gpu.runs_hopper_kernels && attention.HasRowsInPiecesOf(16) &&
         attention.HasCacheInPiecesOf(16);
}

PrefillKernel PrefillFor(Gpu gpu, const Attention& attention) {
  if (!SuitsHopper(gpu, attention) || attention.group() > kLargestGroup ||
      !HasMappableStrides(attention.q)) {
    return attention.has_float8_cache() ? PrefillKernel::kNone
                                        : PrefillKernel::kSm80;
  }
  // Invariant bits must not depend on whether TMA could load the cache.
  const bool needs_options = !attention.HasPlainScores() ||
                             attention.tree_keys > 0 ||
                             attention.is_batch_invariant;
  return CanMapHalves(attention) && !needs_options
             ? PrefillKernel::kHopper
             : PrefillKernel::kHopperGeneral;
}

// Whole tiles. Of packed sequences, all but one are taken to be decodes.
int64_t PrefillTiles(const Attention& attention) {
  const int64_t queries =
      attention.query_offsets
          ? Max(attention.total_queries - (attention.batches - 1),
                attention.max_queries)
          : int64_t{attention.batches} * attention.max_queries;
  return CeilDiv(queries * attention.group(), kMostSplitRows) *
         attention.kv_heads;
}

// Short chunks of long sequences have too few tiles to fill the GPU. The kernel
// that splits their keys is slower than `prefill`, unless it is the same.
bool GainsBySplitting(Gpu gpu, const Attention& attention,
                      PrefillKernel prefill) {
  constexpr int kLongKeys = 2048;
  const int earlier_keys =
      Min(attention.max_keys - attention.max_queries, attention.window_left);
  const int64_t tiles = PrefillTiles(attention);
  const int percent = prefill == PrefillKernel::kSm80     ? 33
                      : prefill == PrefillKernel::kHopper ? 50
                                                          : 75;
  return attention.requested_splits != 1 && earlier_keys >= kLongKeys &&
         100 * tiles < percent * RoundUp(tiles, gpu.multiprocessors);
}

// Whether the host cannot rule out sequences that fit one of decode's tiles.
bool MayHaveDecodes(const Attention& attention) {
  const int64_t fewest_queries =
      attention.total_queries -
      int64_t{attention.batches - 1} * attention.max_queries;
  return attention.query_offsets != nullptr &&
         attention.group() <= kDecodeRows &&
         fewest_queries * attention.group() <= kDecodeRows;
}

}  // namespace

AttentionKernels ChooseAttentionKernels(Gpu gpu, const Attention& attention) {
  if (attention.batches == 0 || attention.max_queries == 0 ||
      attention.heads == 0)
    return {};
  if (attention.head_size > kMaxHeadSize) {
    return {PrefillKernel::kNone, SuitsHopper(gpu, attention)
                                      ? DecodeKernel::kLatent
                                      : DecodeKernel::kNone};
  }
  const PrefillKernel prefill = PrefillFor(gpu, attention);
  if (attention.is_batch_invariant) return {prefill};

  const bool has_few_rows =
      int64_t{attention.max_queries} * attention.group() <= kDecodeRows;
  if (!attention.HasRowsInPiecesOf(8) || !attention.HasCacheInPiecesOf(8))
    return {has_few_rows ? PrefillKernel::kNone : prefill};
  const bool splits = GainsBySplitting(gpu, attention, prefill);
  if (has_few_rows || prefill == PrefillKernel::kNone ||
      (splits && prefill == PrefillKernel::kSm80))
    return {PrefillKernel::kNone, DecodeKernel::kGqa};
  return {splits ? PrefillKernel::kHopperSplit : prefill,
          MayHaveDecodes(attention) ? DecodeKernel::kGqa : DecodeKernel::kNone};
}

const char* NameOf(PrefillKernel kernel) {
  if (kernel == PrefillKernel::kSm80) return "attention, sm_80 prefill";
  if (kernel == PrefillKernel::kHopperSplit)
    return "attention, Hopper split prefill";
  return kernel == PrefillKernel::kHopper ? "attention, Hopper prefill"
                                          : "attention, Hopper general prefill";
}

const char* NameOf(DecodeKernel kernel) {
  return kernel == DecodeKernel::kLatent ? "attention, Hopper latent decode"
                                         : "attention, decode";
}

}  // namespace infini::ops::nvidia
