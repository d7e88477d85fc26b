#include "infini/ops/operators/rotary_and_cache.h"
#include "ops/attention/attention.h"
#include "ops/attention/cache_rules.h"
#include "ops/attention/rotary_rules.h"

namespace infini::ops::rules {

void Check(const RotaryAndCacheArgs& args) {
  CheckCacheWrite(args);
  CheckWriterScales(args);
  const size_t tokens = args.key.size(0);
  const size_t head_size = args.key.size(2);
  Require(head_size % 2 == 0 && head_size <= kMaxHeadSize,
          "`key` must have an even head size of at most ", kMaxHeadSize,
          ", got shape ", args.key.shape());
  RequireDtype("query", args.query, args.key.dtype());
  RequireRank("query", args.query, 3);
  RequireShape("query", args.query, {tokens, args.query.size(1), head_size});
  RequireUnitLastStride("query", args.query);
  RequireShape("slot_mapping", args.slot_mapping, {tokens});
  RequireLike("positions", args.positions, args.slot_mapping);
  RequireContiguous("positions", args.positions);
  const Tensor norm = Spec({head_size}, args.key);
  if (args.query_norm) RequireLike("query_norm", *args.query_norm, norm);
  if (args.key_norm) RequireLike("key_norm", *args.key_norm, norm);
  CheckCosSinCache(args.cos_sin_cache, head_size);
}

}  // namespace infini::ops::rules
