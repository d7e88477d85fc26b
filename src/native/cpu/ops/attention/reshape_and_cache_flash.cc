// Threads share the tokens. Bound by memory.

#include <cstring>

#include "core/context.h"
#include "infini/ops/operators/reshape_and_cache_flash.h"
#include "native/cpu/parallel.h"
#include "native/shared/ops/attention/store_tokens.h"
#include "ops/attention/cache_rules.h"
#include "ops/attention/heads.h"

namespace infini::ops::cpu {

void ReshapeAndCacheFlash(const Context& context,
                          const ReshapeAndCacheFlashArgs& args) {
  if (args.kv_cache_dtype != "auto")
    return shared::StoreTokens(context, Lower(args));
  const int64_t block_size = Extent(args.key_cache, 1);
  const int64_t heads = Extent(args.key, 1);
  const int64_t head_size = Extent(args.key, 2);
  rules::RequireSlotsBelow(args.slot_mapping,
                           Extent(args.key_cache, 0) * block_size);
  const Heads tokens[] = {Heads(args.key), Heads(args.value)};
  const Heads caches[] = {Heads(args.key_cache), Heads(args.value_cache)};
  VisitBits(args.key.dtype(), [&](auto type) {
    using T = decltype(type);
    const int64_t work = 2 * heads * head_size;
    ParallelForEach(Numel(args.slot_mapping), work, [&](int64_t token) {
      const int64_t slot = args.slot_mapping.data<int64_t>()[token];
      if (slot < 0) return;
      for (int i = 0; i < 2; ++i) {
        for (int64_t head = 0; head < heads; ++head) {
          std::memcpy(
              caches[i].At<T>(slot / block_size, slot % block_size, head),
              tokens[i].At<T>(0, token, head), head_size * sizeof(T));
        }
      }
    });
  });
}

}  // namespace infini::ops::cpu
