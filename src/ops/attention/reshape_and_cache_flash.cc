#include "infini/ops/operators/reshape_and_cache_flash.h"

#include "ops/attention/cache_rules.h"
#include "ops/attention/token_store.h"

namespace infini::ops {

namespace rules {

void Check(const ReshapeAndCacheFlashArgs& args) {
  CheckCacheWrite(args);
  CheckWriterScales(args);
}

}  // namespace rules

TokenStores Lower(const ReshapeAndCacheFlashArgs& args) {
  const std::optional<DataType> float8 = Float8Named(args.kv_cache_dtype);
  return {{{args.key, args.slot_mapping, args.k_scale, float8,
            Unsqueeze(args.key_cache, 3)},
           {args.value, args.slot_mapping, args.v_scale, float8,
            Unsqueeze(args.value_cache, 3)}}};
}

}  // namespace infini::ops
