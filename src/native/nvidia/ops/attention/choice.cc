#include "native/nvidia/ops/attention/choice.h"

#include "native/nvidia/ops/attention/cache_maps.h"
#include "native/nvidia/ops/attention/cluster/occupancy.h"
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

bool FitsClusters(Gpu gpu, const Attention& attention) {
  // A lane looks at each packed sequence.
  const bool is_decode =
      attention.query_offsets == nullptr ||
      (attention.max_queries == 1 && attention.batches <= 32);
  return SuitsHopper(gpu, attention) && is_decode &&
         !attention.has_float8_cache() && attention.tree_keys == 0 &&
         attention.requested_splits != 1 &&
         (attention.head_size == 64 || attention.head_size == 128) &&
         attention.value_size == attention.head_size &&
         InRange(cluster::TileRows(attention) - 1, cluster::kRows) &&
         cluster::TileCount(attention) > 0 && MostSeenKeys(attention) > 0;
}

// With no blocks where stream-K is faster. The limits are from sweeps on an
// H100.
cluster::Team TeamFor(Gpu gpu, const Attention& attention) {
  if (!FitsClusters(gpu, attention)) return {};
  const int64_t tiles = cluster::TileCount(attention);
  const int keys = MostSeenKeys(attention);
  int blocks = cluster::kMostBlocks;
  while (blocks > 0 && (ClustersAtOnce(gpu.multiprocessors, blocks) < tiles ||
                        blocks > 2 * CeilDiv(keys, cluster::kBlockKeys)))
    blocks /= 2;
  const bool fills_gpu = 10 * tiles * blocks >= 7 * gpu.multiprocessors;
  if (keys <= (fills_gpu ? 4 : 2) * blocks * cluster::kBlockKeys)
    return {blocks, 1};

  // Teams are all of one size, so they cannot balance several long sequences.
  const auto pairs = static_cast<int>(Min<int64_t>(
      ClustersAtOnce(gpu.multiprocessors, 2) / tiles, cluster::kMostClusters));
  const bool streams_as_fast =
      attention.head_size == cluster::kWidestHead && tiles >= 2 && tiles <= 8;
  if (tiles > attention.kv_heads || pairs < 2 ||
      (keys > 4096 && !streams_as_fast))
    return {};
  return {2, pairs};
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

  if (const cluster::Team team = TeamFor(gpu, attention); team.blocks > 0)
    return {PrefillKernel::kNone, DecodeKernel::kCluster, team};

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
  if (kernel == DecodeKernel::kCluster)
    return "attention, Hopper cluster decode";
  return kernel == DecodeKernel::kLatent ? "attention, Hopper latent decode"
                                         : "attention, decode";
}

}  // namespace infini::ops::nvidia
