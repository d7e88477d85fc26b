// Threads share the tokens. Bound by memory.

#include "native/cpu/ops/attention/store_tokens.h"

#include <algorithm>

#include "native/cpu/parallel.h"
#include "native/cpu/simd/chunks.h"
#include "native/shared/ops/attention/store_tokens.h"
#include "ops/attention/cache_rules.h"
#include "ops/attention/heads.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

namespace {

// A `TokenStore` with its strides at hand.
struct Part {
  explicit Part(const TokenStore& store)
      : tokens(store.tokens),
        heads(Extent(store.tokens, 1)),
        size(Extent(store.tokens, 2)),
        scales(store.float8 ? HeadScales(store.scales) : HeadScales()) {
    cache.data = store.cache.data();
    cache.outer_stride = store.cache.stride(0);
    cache.token_stride = store.cache.stride(1);
    cache.head_stride = store.cache.stride(2);
  }

  Heads tokens;
  Heads cache;
  int64_t heads;
  int64_t size;
  HeadScales scales;
};

template <typename T, typename Cache>
void StoreToken(const Part& part, int64_t token, int64_t block, int64_t place) {
  const int64_t size = part.size;
  for (int64_t head = 0; head < part.heads; ++head) {
    const T* const from = part.tokens.At<T>(0, token, head);
    auto* const to = part.cache.At<Cache>(block, place, head);
    if constexpr (std::is_same_v<T, Cache>) {
      std::copy_n(from, size, to);
    } else {
      const float scale = part.scales[head];
      const Vec largest = Splat(ops::LargestOf(kDataTypeOf<Cache>));
      ForEachChunk(size, true, [=](auto chunk) {
        const Vec x = Load(Run<const T>{from, 1}, chunk) / scale;
        Store(Smaller(largest, Larger(-largest, x)), Run<Cache>{to, 1}, chunk);
      });
    }
  }
}

template <typename T, typename Cache>
void StoreAll(const TokenStores& stores) {
  const Tensor& slots = stores[0].slots;
  const int64_t block_size = Extent(stores[0].cache, 1);
  rules::RequireSlotsBelow(slots, Extent(stores[0].cache, 0) * block_size);
  const Part parts[] = {Part(stores[0]), Part(stores[1])};
  const int64_t work = parts[0].heads * (parts[0].size + parts[1].size);
  ParallelForEach(Numel(slots), work, [&](int64_t token) {
    const int64_t slot = slots.data<int64_t>()[token];
    if (slot < 0) return;
    const int64_t block = slot / block_size;
    const int64_t place = slot % block_size;
    for (const Part& part : parts)
      StoreToken<T, Cache>(part, token, block, place);
  });
}

}  // namespace

void StoreDenseTokens(const Context& context, const TokenStores& stores) {
  const std::optional<DataType> float8 = stores[0].float8;
  // `Vec` has no store that narrows to e5m2.
  if (float8 == DataType::kFloat8E5M2)
    return shared::StoreTokens(context, stores);
  VisitType(FloatTypes{}, stores[0].tokens.dtype(), [&](auto type) {
    using T = decltype(type);
    float8 ? StoreAll<T, Float8E4M3>(stores) : StoreAll<T, T>(stores);
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
