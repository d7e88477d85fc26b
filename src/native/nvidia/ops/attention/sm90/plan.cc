#include "native/nvidia/ops/attention/sm90/plan.h"

namespace infini::ops::nvidia::sm90 {

namespace {

// Of the L2 cache, since each half of it keeps its own copy of what it reads.
constexpr int64_t kCachedBytes = 20 << 20;

int HeadsInCache(const Attention& attention) {
  const int64_t head_bytes =
      static_cast<int64_t>(kDataTypeToSize.at(attention.cache_dtype)) *
      (attention.head_size + attention.value_size) * Max(attention.max_keys, 1);
  return static_cast<int>(
      Clamp<int64_t>(kCachedBytes / head_bytes, 1, attention.kv_heads));
}

CUtensorMap MapOfQueries(const Attention& attention, int tile_queries) {
  const Heads& q = attention.q;
  const int queries =
      attention.query_offsets ? attention.total_queries : attention.max_queries;
  return MapOf(q.data, sizeof(Float16),
               {{attention.head_size, 1, kStripWidth},
                {attention.heads, q.head_stride, attention.group()},
                {queries, q.token_stride, tile_queries},
                {attention.batches, q.outer_stride, 1}});
}

}  // namespace

bool PrefersTallTiles(const Attention& attention, int multiprocessors) {
  // Rows of 64 channels load fast enough for two, if tiles are short.
  const bool is_narrow = attention.head_size <= kStripWidth;
  if (is_narrow && attention.max_keys < 1024) return false;
  const int queries = attention.query_offsets
                          ? CeilDiv(attention.total_queries, attention.batches)
                          : attention.max_queries;
  const auto time_of = [&](int rows) {
    const int64_t tiles = int64_t{attention.batches} * attention.kv_heads *
                          CeilDiv(queries, TileQueries(attention, rows));
    // Causal tiles differ, so the shortest fill in the last wave.
    const int64_t slots = attention.window_right == 0
                              ? Max<int64_t>(tiles, 2 * multiprocessors)
                              : RoundUp(tiles, multiprocessors);
    return static_cast<float>(slots * rows);
  };
  return time_of(192) < (is_narrow ? 1.1F : 1.2F) * time_of(128);
}

Plan PlanTiles(const Attention& attention, const Pass& pass,
               const Sharing& sharing, int rows, int keys,
               cuda::Scratch& scratch) {
  Plan plan{};
  plan.pass = pass;
  plan.sharing = sharing;
  plan.tile_queries = TileQueries(attention, rows);
  plan.by_tile_queries = Divisor(plan.tile_queries);
  plan.heads_in_cache = HeadsInCache(attention);
  plan.exponent_scale = attention.ExponentScale();
  plan.has_plain_scores = attention.HasPlainScores();
  if (sharing.blocks() == 0) plan.counters = scratch.TakeCounters(2);
  plan.q = MapOfQueries(attention, plan.tile_queries);
  if (CanMapHalves(attention)) plan.cache = MapsOfCache(attention, keys);
  plan.key_multiple = attention.is_batch_invariant ? keys
                      : attention.block_table      ? Max(plan.cache.box_keys, 1)
                                                   : 1;
  return plan;
}

// The SMs that it leaves can start on the next kernel.
int BlocksFor(const Attention& attention, const Plan& plan,
              int multiprocessors) {
  if (plan.sharing.blocks() > 0) return plan.sharing.blocks();
  const int64_t sequences =
      attention.query_offsets
          ? Min(attention.batches,
                attention.total_queries / plan.pass.fewest_queries)
          : attention.batches;
  const int64_t queries = attention.query_offsets
                              ? attention.total_queries
                              : sequences * attention.max_queries;
  const int64_t tiles =
      (queries / plan.tile_queries + sequences) * attention.kv_heads;
  return static_cast<int>(Clamp<int64_t>(tiles, 1, multiprocessors));
}

}  // namespace infini::ops::nvidia::sm90
