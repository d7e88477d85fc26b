#ifndef INFINI_OPS_OPS_ATTENTION_CACHE_RULES_H_
#define INFINI_OPS_OPS_ATTENTION_CACHE_RULES_H_

// The rules of the operators that write tokens to a paged cache.

#include <limits>

#include "ops/checks.h"

namespace infini::ops {

// The float8 type that a `kv_cache_dtype` names, or for "auto", none.
inline std::optional<DataType> Float8Named(std::string_view name) {
  if (name == "fp8" || name == "fp8_e4m3") return DataType::kFloat8E4M3;
  if (name == "fp8_e5m2") return DataType::kFloat8E5M2;
  if (name == "auto") return std::nullopt;
  FailUnsupported(
      R"(`kv_cache_dtype` must be "auto", "fp8", "fp8_e4m3" or "fp8_e5m2", got ")",
      name, "\"");
}

namespace rules {

inline void CheckCacheDtype(const char* name, const Tensor& cache,
                            const Tensor& tokens,
                            std::optional<DataType> float8) {
  if (float8) {
    RequireDtype(name, cache, {*float8, DataType::kUInt8});
  } else {
    RequireDtype(name, cache, tokens.dtype());
  }
}

inline void CheckSlots(const Tensor& slot_mapping, size_t tokens) {
  RequireDtype("slot_mapping", slot_mapping, DataType::kInt64);
  RequireRank("slot_mapping", slot_mapping, 1);
  RequireContiguous("slot_mapping", slot_mapping);
  Require(slot_mapping.size(0) <= tokens, "`slot_mapping` must have at most ",
          tokens, " slots, one for each token, got ", slot_mapping.size(0));
}

// All but the caches' shapes.
template <typename Args>
void CheckTokensAndSlots(const Args& args, std::optional<DataType> float8) {
  RequireDtype("key", args.key, FloatTypes{});
  RequireRank("key", args.key, 3);
  RequireLike("value", args.value, args.key);
  RequireUnitLastStride("key", args.key);
  RequireUnitLastStride("value", args.value);
  CheckCacheDtype("key_cache", args.key_cache, args.key, float8);
  RequireDtype("value_cache", args.value_cache, args.key_cache.dtype());
  CheckSlots(args.slot_mapping, args.key.size(0));
}

// For caches [blocks, block size, heads, head size].
template <typename Args>
void CheckCacheWrite(const Args& args) {
  CheckTokensAndSlots(args, Float8Named(args.kv_cache_dtype));
  RequireRank("key_cache", args.key_cache, 4);
  RequireShape("key_cache", args.key_cache,
               {args.key_cache.size(0), args.key_cache.size(1),
                args.key.size(1), args.key.size(2)});
  RequireShape("value_cache", args.value_cache, args.key_cache.shape());
  RequireUnitLastStride("key_cache", args.key_cache);
  RequireUnitLastStride("value_cache", args.value_cache);
}

inline void CheckCacheScale(const char* name, const Tensor& scale,
                            size_t heads) {
  RequireDtype(name, scale, DataType::kFloat32);
  Require(scale.numel() == 1 || scale.numel() == heads, "`", name,
          "` must have 1 or ", heads, " elements, got shape ", scale.shape());
  if (scale.ndim() > 1) RequireContiguous(name, scale);
}

// A single scale may be on the host.
template <typename Args>
void CheckWriterScales(const Args& args) {
  const auto check = [&](const char* name, const Tensor& scale) {
    CheckCacheScale(name, scale, args.key.size(1));
    Require(scale.numel() == 1 || scale.device() == args.key.device(), "`",
            name, "` must be on ", args.key.device(),
            " unless it has one element, got ", scale.device());
  };
  check("k_scale", args.k_scale);
  check("v_scale", args.v_scale);
}

// Reads the slots, so it is for the CPU.
inline void RequireSlotsBelow(const Tensor& slot_mapping, int64_t count) {
  RequireIndicesWithin("slot_mapping", slot_mapping,
                       std::numeric_limits<int64_t>::min(), count);
}

}  // namespace rules

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_ATTENTION_CACHE_RULES_H_
