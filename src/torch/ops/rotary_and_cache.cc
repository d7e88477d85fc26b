#include "infini/ops/operators/rotary_and_cache.h"
#include "torch/ops/cache.h"
#include "torch/ops/rms.h"
#include "torch/ops/rotation.h"

namespace infini::ops::aten {

void RotaryAndCache(const Context& context, const RotaryAndCacheArgs& args) {
  CheckSlots(context, args.slot_mapping, args.key_cache);
  // Views come first, since making one may throw.
  const at::Tensor key = ToTorch(args.key);
  const at::Tensor value = ToTorch(args.value);
  const at::Tensor slots = ToTorch(args.slot_mapping);
  const at::Tensor key_cache = ToTorch(args.key_cache);
  const at::Tensor value_cache = ToTorch(args.value_cache);
  const auto [cosines, sines] =
      AnglesOf(context, args.positions, args.cos_sin_cache);
  for (const auto& [heads, norm] :
       {std::pair(ToTorch(args.query), ToTorch(args.query_norm)),
        std::pair(key, ToTorch(args.key_norm))}) {
    if (norm) heads.copy_(Normalized(heads, norm, args.norm_offset, args.eps));
    Rotate(heads, cosines, sines, !args.is_neox);
  }
  const std::optional<DataType> float8 = Float8Named(args.kv_cache_dtype);
  const auto store = [&](const at::Tensor& tokens, const Tensor& scales,
                         const at::Tensor& cache) {
    if (!float8) return StoreAtSlots(slots, tokens, cache);
    StoreAtSlots(slots, QuantizedBy(scales, tokens, *float8),
                 cache.view(at::kByte));
  };
  store(key, args.k_scale, key_cache);
  store(value, args.v_scale, value_cache);
}

}  // namespace infini::ops::aten
