#ifndef INFINI_OPS_TORCH_OPS_CACHE_H_
#define INFINI_OPS_TORCH_OPS_CACHE_H_

#include <array>
#include <vector>

#include "ops/attention/cache_rules.h"
#include "ops/attention/token_store.h"
#include "torch/ops/indexing.h"

namespace infini::ops::aten {

// `cache` begins with its blocks and their places.
inline void CheckSlots(const Context& context, const Tensor& slots,
                       const Tensor& cache) {
  if (IsOnCpu(context))
    rules::RequireSlotsBelow(slots, Extent(cache, 0) * Extent(cache, 1));
}

inline void StoreAtSlots(const at::Tensor& slots, const at::Tensor& tokens,
                         const at::Tensor& cache) {
  StoreWhere(slots.ge(0), slots.div(cache.size(1), "floor"),
             slots.remainder(cache.size(1)), tokens, cache);
}

// The bytes of `tokens` [..., H, D] in a float8 cache, which ATen can index.
inline at::Tensor Quantized(const at::Tensor& tokens, DataType float8,
                            const std::optional<at::Tensor>& scales) {
  const float largest = LargestOf(float8);
  const at::Tensor scaled =
      scales ? Widened(tokens).div(scales->reshape({-1, 1})) : Widened(tokens);
  return scaled.clamp(-largest, largest).to(ToTorch(float8)).view(at::kByte);
}

// The same, with a writer's scales, of which a single one may be on the host.
inline at::Tensor QuantizedBy(const Tensor& scales, const at::Tensor& tokens,
                              DataType float8) {
  const bool is_on_host = scales.device().type() == Device::Type::kCpu;
  return Quantized(tokens, float8,
                   is_on_host && scales.numel() == 1
                       ? tokens.new_full({1}, *scales.data<float>(), at::kFloat)
                       : ToTorch(scales));
}

inline void StoreTokens(const Context& context, const TokenStores& stores) {
  // All that may throw comes before the first write.
  std::vector<std::array<at::Tensor, 3>> ready;
  for (const TokenStore& store : stores) {
    CheckSlots(context, store.slots, store.cache);
    at::Tensor tokens = ToTorch(store.tokens);
    at::Tensor cache = ToTorch(store.cache);
    if (store.float8) {
      tokens = QuantizedBy(store.scales, tokens, *store.float8);
      cache = cache.view(at::kByte);
    }
    ready.push_back({ToTorch(store.slots),
                     tokens.unflatten(2, cache.sizes().slice(3)), cache});
  }
  for (const auto& [slots, tokens, cache] : ready)
    StoreAtSlots(slots, tokens, cache);
}

}  // namespace infini::ops::aten

#endif  // INFINI_OPS_TORCH_OPS_CACHE_H_
