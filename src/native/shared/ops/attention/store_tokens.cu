// A team stores each head of each token, element by element, so any layout
// serves.

#include "native/shared/for_each.cuh"
#include "native/shared/ops/attention/store_tokens.h"
#include "native/shared/strided.h"
#include "ops/attention/cache_rules.h"

namespace infini::ops::shared {

namespace {

struct StoreHead {
  explicit StoreHead(const TokenStore& store)
      : tokens(store.tokens),
        slots(store.slots),
        scales(store.scales),
        cache(store.cache),
        largest(store.float8 ? LargestOf(*store.float8) : 0),
        blocks(Extent(store.cache, 0)),
        block_size(Extent(store.cache, 1)),
        heads(Extent(store.tokens, 1)),
        head_size(Extent(store.tokens, 2)),
        run(Extent(store.cache, 4)) {
    if (!store.float8) return;
    cache.elements.dtype = *store.float8;
    if (const auto on_host = ScaleOnHost(store.scales, store.tokens)) {
      scale = *on_host;
      scales = {};
    }
  }

  INFINI_OPS_HOST_DEVICE void operator()(int64_t token) const {
    const int64_t head = TakeLast(token, heads);
    int64_t block = slots(token);
    if (!InRange(block, blocks * block_size)) return;
    const int64_t place = TakeLast(block, block_size);
    for (int64_t channel = team::Lane(); channel < head_size;
         channel += team::kSize) {
      float value = tokens(token, head, channel);
      if (largest > 0)
        value =
            Clamp(value / (scales ? scales[head] : scale), -largest, largest);
      cache.Store(value, block, place, head, channel / run, channel % run);
    }
  }

  Floats<3> tokens;
  Integers<1> slots;
  AnyVector<float, TypeList<float>> scales;
  float scale = 1;  // Without `scales`.
  Strided<float, CacheTypes, 5> cache;
  float largest;  // 0 unless the cache is of float8.
  int64_t blocks;
  int64_t block_size;
  int64_t heads;
  int64_t head_size;
  int64_t run;
};

}  // namespace

void StoreTokens(const Context& context, const TokenStores& stores) {
  for (const TokenStore& store : stores) {
    const StoreHead task(store);
    if (context.device.type() == Device::Type::kCpu)
      rules::RequireSlotsBelow(store.slots, task.blocks * task.block_size);
    ForEachRow(context, Numel(store.slots) * task.heads, task.head_size, task);
  }
}

}  // namespace infini::ops::shared
