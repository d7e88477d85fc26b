// Threads share the tokens. Bound by memory.

#include "infini/ops/operators/concat_and_cache_mla.h"

#include <algorithm>

#include "core/context.h"
#include "native/cpu/parallel.h"
#include "native/cpu/simd/chunks.h"
#include "native/shared/ops/attention/store_tokens.h"
#include "ops/attention/cache_rules.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

namespace {

// Of a row of `tokens`. Returns where it ends in the cache.
template <typename T, typename Cache>
Cache* StoreRow(const Tensor& tokens, int64_t token, float scale, Cache* to) {
  const T* const from = tokens.data<T>() + token * tokens.stride(0);
  const int64_t size = Extent(tokens, 1);
  if constexpr (std::is_same_v<T, Cache>) {
    return std::copy_n(from, size, to);
  } else {
    const Vec largest = Splat(ops::LargestOf(kDataTypeOf<Cache>));
    ForEachChunk(size, true, [=](auto chunk) {
      const Vec x = Load(Run<const T>{from, 1}, chunk) / scale;
      Store(Smaller(largest, Larger(-largest, x)), Run<Cache>{to, 1}, chunk);
    });
    return to + size;
  }
}

template <typename T, typename Cache>
void StoreLatents(const ConcatAndCacheMlaArgs& args) {
  const Tensor& cache = args.kv_cache;
  const int64_t page_size = Extent(cache, 1);
  const float scale = *args.scale.data<float>();
  rules::RequireSlotsBelow(args.slot_mapping, Extent(cache, 0) * page_size);
  ParallelForEach(
      Numel(args.slot_mapping), 2 * Extent(cache, 2), [&](int64_t token) {
        const int64_t slot = args.slot_mapping.data<int64_t>()[token];
        if (slot < 0) return;
        Cache* to = cache.data<Cache>() + slot / page_size * cache.stride(0) +
                    slot % page_size * cache.stride(1);
        to = StoreRow<T>(args.kv_c, token, scale, to);
        StoreRow<T>(args.k_pe, token, scale, to);
      });
}

}  // namespace

void ConcatAndCacheMla(const Context& context,
                       const ConcatAndCacheMlaArgs& args) {
  const std::optional<DataType> float8 = Float8Named(args.kv_cache_dtype);
  // Vectors do not narrow to it.
  if (float8 == DataType::kFloat8E5M2)
    return shared::StoreTokens(context, Lower(args));
  VisitType(FloatTypes{}, args.kv_c.dtype(), [&](auto type) {
    using T = decltype(type);
    float8 ? StoreLatents<T, Float8E4M3>(args) : StoreLatents<T, T>(args);
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
