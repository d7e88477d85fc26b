#include "infini/ops/operators/reshape_and_cache_flash.h"

#include "ops/attention/cache_rules.h"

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
  CheckCacheWrite(args);
  CheckScale("k_scale", args.k_scale, args.key.size(1));
  CheckScale("v_scale", args.v_scale, args.key.size(1));
}

}  // namespace infini::ops::rules
