// Each thread moves one pack of each of a token's two parts. Bound by memory.

#include "core/views.h"
#include "native/cuda/device/pack.cuh"
#include "native/cuda/launch.cuh"
#include "native/cuda/ops/attention/write_cache.h"
#include "native/shared/ops/attention/store_tokens.h"
#include "ops/attention/heads.h"

namespace infini::ops::cuda {

namespace {

struct CacheWrite {
  Heads tokens[2];
  Heads caches[2];
  int64_t sizes[2];
  const int64_t* slots;
  int64_t token_count;
  int64_t heads;
  int64_t block_size;
  int64_t slot_count;
};

template <typename T, int kSize>
__global__ void CacheWriteKernel(const CacheWrite write) {
  AwaitEarlierKernels();
  const int64_t packs = Max(write.sizes[0], write.sizes[1]) / kSize;
  const int64_t vector = ThreadIndex() / packs;
  const int64_t token = vector / write.heads;
  if (token >= write.token_count) return;
  const int64_t head = vector - token * write.heads;
  const int64_t channel = (ThreadIndex() - vector * packs) * kSize;
  Pack<T, kSize> values[2];
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    if (channel < write.sizes[i])
      values[i] =
          LoadPack<kSize>(write.tokens[i].At<T>(0, token, head) + channel);
  }
  const int64_t slot = write.slots[token];
  if (!InRange(slot, write.slot_count)) return;
  const int64_t block = slot / write.block_size;
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    if (channel >= write.sizes[i]) continue;
    StoreGlobal(values[i], write.caches[i].At<T>(
                               block, slot - block * write.block_size, head) +
                               channel);
  }
}

}  // namespace

void WriteCache(const Context& context, const TokenStores& stores) {
  if (stores[0].float8) return shared::StoreTokens(context, stores);
  const Tensor tokens[2] = {stores[0].tokens, stores[1].tokens};
  const Tensor caches[2] = {Select(stores[0].cache, 3, 0),
                            Select(stores[1].cache, 3, 0)};
  const int64_t block_size = Extent(caches[0], 1);
  const CacheWrite write{{Heads(tokens[0]), Heads(tokens[1])},
                         {Heads(caches[0]), Heads(caches[1])},
                         {Extent(tokens[0], 2), Extent(tokens[1], 2)},
                         stores[0].slots.data<int64_t>(),
                         Numel(stores[0].slots),
                         Extent(tokens[0], 1),
                         block_size,
                         Extent(caches[0], 0) * block_size};
  VisitBits(tokens[0].dtype(), [&](auto type) {
    using T = decltype(type);
    constexpr int kFull = kFullPack<T>;
    const bool packed = HasPackedRows<kFull, T>(tokens[0]) &&
                        HasPackedRows<kFull, T>(tokens[1]) &&
                        HasPackedRows<kFull, T>(caches[0]) &&
                        HasPackedRows<kFull, T>(caches[1]);
    VisitPackSize<kFull>(packed, [&](auto size) {
      const int64_t packs = write.token_count * write.heads *
                            Max(write.sizes[0], write.sizes[1]) / size;
      Launch<CacheWriteKernel<T, size>>(context, ThreadsFor(packs), write);
    });
  });
}

}  // namespace infini::ops::cuda
