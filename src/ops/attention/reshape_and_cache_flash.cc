#include "infini/ops/operators/reshape_and_cache_flash.h"

#include "ops/checks.h"

namespace infini::ops::rules {

namespace {

void CheckScale(const char* name, const Tensor& scale, size_t heads) {
  RequireDtype(name, scale, DataType::kFloat32);
  Require(scale.numel() == 1 || scale.numel() == heads, "`", name,
          "` must have 1 or ", heads, " elements, got shape ", scale.shape());
}

}  // namespace

void Check(const ReshapeAndCacheFlashArgs& args) {
  if (args.kv_cache_dtype != "auto") {
    FailUnsupported(R"(`kv_cache_dtype` must be "auto", got ")",
                    args.kv_cache_dtype, "\"");
  }
  RequireDtype("key", args.key, FloatTypes{});
  RequireRank("key", args.key, 3);
  RequireLike("value", args.value, args.key);
  RequireDtype("key_cache", args.key_cache, args.key.dtype());
  RequireRank("key_cache", args.key_cache, 4);
  RequireShape("key_cache", args.key_cache,
               {args.key_cache.size(0), args.key_cache.size(1),
                args.key.size(1), args.key.size(2)});
  RequireLike("value_cache", args.value_cache, args.key_cache);
  RequireUnitLastStride("key", args.key);
  RequireUnitLastStride("value", args.value);
  RequireUnitLastStride("key_cache", args.key_cache);
  RequireUnitLastStride("value_cache", args.value_cache);
  RequireDtype("slot_mapping", args.slot_mapping, DataType::kInt64);
  RequireRank("slot_mapping", args.slot_mapping, 1);
  RequireContiguous("slot_mapping", args.slot_mapping);
  Require(args.slot_mapping.size(0) <= args.key.size(0),
          "`slot_mapping` must have at most ", args.key.size(0),
          " slots, one for each token, got ", args.slot_mapping.size(0));
  CheckScale("k_scale", args.k_scale, args.key.size(1));
  CheckScale("v_scale", args.v_scale, args.key.size(1));
}

}  // namespace infini::ops::rules
