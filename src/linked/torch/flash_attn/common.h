// What flash-attn's two functions share, on every platform.

#ifndef INFINI_OPS_LINKED_TORCH_FLASH_ATTN_COMMON_H_
#define INFINI_OPS_LINKED_TORCH_FLASH_ATTN_COMMON_H_

#include <vector>

#include "core/fail.h"
#include "linked/torch/dense.h"
#include "ops/attention/attention.h"

namespace infini::ops::linked {

using MaybeTensor = std::optional<at::Tensor>;
using MaybeConstTensor = std::optional<const at::Tensor>;

inline void RequireWithinLimits(const Attention& attention) {
  if (const char* const option = attention.ExtraOption())
    FailUnsupported("flash-attn's slot takes no `", option, "`");
  if (attention.has_float8_cache())
    FailUnsupported("flash-attn takes no float8 cache");
  if (attention.dtype == DataType::kFloat32)
    FailUnsupported("flash-attn takes float16 and bfloat16, got float32");
  if (attention.head_size % 8 != 0)
    FailUnsupported("flash-attn takes head sizes that are multiples of 8, got ",
                    attention.head_size);
  if (attention.value_size != attention.head_size)
    FailUnsupported(
        "flash-attn takes values as wide as the keys, got heads of ",
        attention.value_size, " and ", attention.head_size);
  if (attention.block_table && attention.page_size % 256 != 0) {
    FailUnsupported(
        "flash-attn takes page sizes that are multiples of 256, got ",
        attention.page_size);
  }
  if (attention.scale <= 0)
    FailUnsupported("flash-attn takes a positive `softmax_scale`, got ",
                    attention.scale);
  // Under a causal mask it shifts each row's bias, which only the softmax
  // hides.
  if (attention.slopes && attention.lse.data && attention.window_right == 0) {
    FailUnsupported("flash-attn gives no log-sum-exp with causal ALiBi");
  }
}

// Vectors are read 16 bytes at a time, at any strides.
inline bool IsAddressable(const Tensor& heads) {
  return Heads(heads).IsAligned(8, 2);
}

inline at::Tensor Addressable(const Tensor& heads) {
  return IsAddressable(heads) ? aten::ToTorch(heads)
                              : Dense(aten::ToTorch(heads));
}

inline MaybeTensor MaybeDense(const std::optional<Tensor>& tensor) {
  return tensor ? MaybeTensor(Dense(aten::ToTorch(*tensor))) : std::nullopt;
}

// -1 is unbounded.
inline int WindowOf(int size) { return size == kMaxTokens ? -1 : size; }

// It marks a row with no keys by either infinity.
inline void StoreLogSumExp(const at::Tensor& result,
                           const std::optional<Tensor>& lse) {
  if (lse)
    aten::ToTorch(*lse).copy_(result.masked_fill(result.isinf(), kInfinity));
}

}  // namespace infini::ops::linked

#endif  // INFINI_OPS_LINKED_TORCH_FLASH_ATTN_COMMON_H_
