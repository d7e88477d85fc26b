// Each thread moves one pack of a key and one of its value. Bound by memory.

#include "core/views.h"
#include "infini/ops/operators/reshape_and_cache_flash.h"
#include "native/cuda/device/pack.cuh"
#include "native/cuda/launch.cuh"
#include "native/shared/ops/attention/store_tokens.h"
#include "ops/attention/heads.h"

namespace infini::ops::cuda {

namespace {

struct CacheWrite {
  Heads tokens[2];
  Heads caches[2];
  const int64_t* slots;
  int64_t token_count;
  int64_t heads;
  int64_t head_size;
  int64_t block_size;
  int64_t slot_count;
};

template <typename T, int kSize>
__global__ void CacheWriteKernel(const CacheWrite write) {
  AwaitEarlierKernels();
  const int64_t packs = write.head_size / kSize;
  const int64_t vector = ThreadIndex() / packs;
  const int64_t token = vector / write.heads;
  if (token >= write.token_count) return;
  const int64_t head = vector - token * write.heads;
  const int64_t channel = (ThreadIndex() - vector * packs) * kSize;
  const Pack<T, kSize> values[2] = {
      LoadPack<kSize>(write.tokens[0].At<T>(0, token, head) + channel),
      LoadPack<kSize>(write.tokens[1].At<T>(0, token, head) + channel)};
  const int64_t slot = write.slots[token];
  if (!InRange(slot, write.slot_count)) return;
  const int64_t block = slot / write.block_size;
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    StorePack(values[i], write.caches[i].At<T>(
                             block, slot - block * write.block_size, head) +
                             channel);
  }
}

}  // namespace

void ReshapeAndCacheFlash(const Context& context,
                          const ReshapeAndCacheFlashArgs& args) {
  if (args.kv_cache_dtype != "auto")
    return shared::StoreTokens(context, Lower(args));
  const int64_t block_size = Extent(args.key_cache, 1);
  const CacheWrite write{{Heads(args.key), Heads(args.value)},
                         {Heads(args.key_cache), Heads(args.value_cache)},
                         args.slot_mapping.data<int64_t>(),
                         Numel(args.slot_mapping),
                         Extent(args.key, 1),
                         Extent(args.key, 2),
                         block_size,
                         Extent(args.key_cache, 0) * block_size};
  VisitBits(args.key.dtype(), [&](auto type) {
    using T = decltype(type);
    constexpr int kFull = kFullPack<T>;
    const bool packed = HasPackedRows<kFull, T>(args.key) &&
                        HasPackedRows<kFull, T>(args.value) &&
                        HasPackedRows<kFull, T>(args.key_cache) &&
                        HasPackedRows<kFull, T>(args.value_cache);
    VisitPackSize<kFull>(packed, [&](auto size) {
      const int64_t packs =
          write.token_count * write.heads * write.head_size / size;
      Launch<CacheWriteKernel<T, size>>(context, ThreadsFor(packs), write);
    });
  });
}

}  // namespace infini::ops::cuda
