#include <numeric>

#include "native/nvidia/ops/attention/sm90/plan.h"
#include "native/nvidia/tensor_map.h"

namespace infini::ops::nvidia::sm90 {

void DescribeTensors(const Attention& attention, int tile_rows, int block_keys,
                     Plan& plan) {
  plan.tile_queries = Min(tile_rows / attention.group(), attention.max_queries);
  plan.box_keys = attention.block_table
                      ? std::gcd(attention.page_size, block_keys)
                      : block_keys;
  const Heads& q = attention.q;
  const int queries =
      attention.query_offsets ? attention.total_queries : attention.max_queries;
  plan.q = MapOf(q.data, sizeof(Float16),
                 {{attention.head_size, 1, kStripWidth},
                  {attention.heads, q.head_stride, attention.group()},
                  {queries, q.token_stride, plan.tile_queries},
                  {attention.batches, q.outer_stride, 1}});
  const int tokens =
      attention.block_table ? attention.page_size : attention.capacity;
  const auto map_of = [&](const Heads& cache, int size) {
    return MapOf(cache.data, sizeof(Float16),
                 {{size, 1, kStripWidth},
                  {tokens, cache.token_stride, plan.box_keys},
                  {attention.kv_heads, cache.head_stride, 1},
                  {attention.outers, cache.outer_stride, 1}});
  };
  plan.k = map_of(attention.k, attention.head_size);
  plan.v = map_of(attention.v, attention.value_size);
}

}  // namespace infini::ops::nvidia::sm90
