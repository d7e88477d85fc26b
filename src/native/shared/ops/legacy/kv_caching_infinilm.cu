// A team stores each head of each token.

#include "core/views.h"
#include "infini/ops/operators/kv_caching_infinilm.h"
#include "native/shared/for_each.cuh"
#include "native/shared/strided.h"

namespace infini::ops::shared {

namespace {

struct AppendHead {
  INFINI_OPS_HOST_DEVICE void operator()(int64_t batch) const {
    const int64_t token = TakeLast(batch, tokens);
    const int64_t head = TakeLast(batch, heads);
    const int64_t past = lengths(batch);
    if (past < 0 || past >= capacity - token) return;
    for (int64_t i = team::Lane(); i < head_size; i += team::kSize) {
      k_cache.Store(k(batch, head, token, i), batch, head, past + token, i);
      v_cache.Store(v(batch, head, token, i), batch, head, past + token, i);
    }
  }

  Floats<4> k;
  Floats<4> v;
  Integers<1> lengths;
  Floats<4> k_cache;
  Floats<4> v_cache;
  int64_t heads;
  int64_t tokens;
  int64_t head_size;
  int64_t capacity;
};

}  // namespace

void KvCachingInfinilm(const Context& context,
                       const KvCachingInfinilmArgs& args) {
  const AppendHead task{args.k,
                        args.v,
                        args.past_kv_lengths,
                        args.k_cache,
                        args.v_cache,
                        Extent(args.k, 1),
                        Extent(args.k, 2),
                        Extent(args.k, 3),
                        Extent(args.k_cache, 2)};
  const int64_t batches = Extent(args.k, 0);
  const int64_t room = task.capacity - task.tokens;
  for (int64_t batch = 0;
       batch < batches && context.device.type() == Device::Type::kCpu;
       ++batch) {
    const int64_t past = task.lengths(batch);
    Require(0 <= past && past <= room, "`past_kv_lengths` must be from 0 to ",
            room, ", got ", past, " for sequence ", batch);
  }
  ForEachRow(context, batches * task.heads * task.tokens, task.head_size, task);
}

}  // namespace infini::ops::shared
