#ifndef INFINI_OPS_OPS_ATTENTION_TOKEN_STORE_H_
#define INFINI_OPS_OPS_ATTENTION_TOKEN_STORE_H_

// What the cache writers come down to, for each of a token's two parts.

#include <array>
#include <optional>

#include "core/host_device.h"
#include "infini/ops/tensor.h"

namespace infini::ops {

struct ConcatAndCacheMlaArgs;
struct ReshapeAndCacheArgs;
struct ReshapeAndCacheFlashArgs;

// A writer's one scale, if the kernels for `tokens` cannot reach it.
inline std::optional<float> ScaleOnHost(const Tensor& scales,
                                        const Tensor& tokens) {
  if (scales.device() == tokens.device()) return std::nullopt;
  return *scales.data<float>();
}

struct TokenStore {
  Tensor tokens;  // As [tokens, heads, head size].
  const Tensor& slots;
  const Tensor& scales;
  std::optional<DataType> float8;
  Tensor cache;  // As [blocks, block size, heads, head size / x, x].
};

using TokenStores = std::array<TokenStore, 2>;

TokenStores Lower(const ConcatAndCacheMlaArgs& args);
TokenStores Lower(const ReshapeAndCacheArgs& args);
TokenStores Lower(const ReshapeAndCacheFlashArgs& args);

// The largest finite value of a float8 type, at which stores saturate.
INFINI_OPS_HOST_DEVICE float LargestOf(DataType float8) {
  return float8 == DataType::kFloat8E4M3 ? 448 : 57344;
}

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_ATTENTION_TOKEN_STORE_H_
