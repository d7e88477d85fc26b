// RoPE, with a block for each token. Each thread turns a pack of pairs in one
// head; the heads share the table's row through the cache. Bound by memory.

#include "infini/ops/operators/rotary_embedding.h"
#include "native/cuda/device/pack.cuh"
#include "native/cuda/launch.cuh"
#include "native/cuda/ops/attention/turn.cuh"
#include "ops/attention/rotation.h"

namespace infini::ops::cuda {

namespace {

template <typename T, typename Entry, int kSize>
__global__ void __launch_bounds__(512) RotaryKernel(const Rotation rotation) {
  AwaitEarlierKernels();
  const auto length = static_cast<unsigned>(rotation.sequence_length);
  const unsigned packs = rotation.pairs / kSize;
  const int64_t position = rotation.positions[blockIdx.x];
  for (unsigned item = threadIdx.x; item < packs * rotation.heads;
       item += blockDim.x) {
    const int pair = item % packs * kSize;
    T* const channels = rotation.Channels<T>(blockIdx.x / length,
                                             blockIdx.x % length, item / packs);
    T* const first = channels + (rotation.is_neox ? pair : 2 * pair);
    T* const second = first + (rotation.is_neox ? rotation.pairs : kSize);
    // Loaded before `position` is looked at, so that they do not wait for it.
    Pack<T, kSize> x[2] = {LoadPack<kSize>(first), LoadPack<kSize>(second)};
    const bool exists = InRange(position, rotation.table_rows);
    const Entry* const entries =
        static_cast<const Entry*>(rotation.table) +
        (exists ? position : 0) * rotation.table_stride + pair;
    const Pack<Entry, kSize> cosines = LoadPack<kSize>(entries);
    const Pack<Entry, kSize> sines = LoadPack<kSize>(entries + rotation.pairs);
    TurnPairs(cosines, sines, rotation.sine_sign, rotation.is_neox, x);
    if (exists) {
      StorePack(x[0], first);
      StorePack(x[1], second);
    }
  }
}

template <typename T, typename Entry>
void Rotate(const Context& context, const Rotation& rotation) {
  constexpr int kFull = kFullPack<T>;
  const bool packed =
      rotation.pairs % kFull == 0 && rotation.table_stride % kFull == 0 &&
      StartsPack<kFull>(static_cast<const Entry*>(rotation.table)) &&
      rotation.query.IsAligned(kFull, sizeof(T)) &&
      rotation.key.IsAligned(kFull, sizeof(T));
  VisitPackSize<kFull>(packed, [&](auto size) {
    const unsigned items = rotation.pairs / size * rotation.heads;
    const unsigned threads =
        RoundUp(CeilDiv(items, CeilDiv(items, 512U)), kWarpSize);
    Launch<RotaryKernel<T, Entry, size>>(
        context, {rotation.token_count, threads}, rotation);
  });
}

}  // namespace

void RotaryEmbedding(const Context& context, const RotaryEmbeddingArgs& args) {
  if (args.cos_sin_cache.numel() == 0) return;
  const Rotation rotation(args);
  VisitType(FloatTypes{}, args.query.dtype(), [&](auto type) {
    VisitType(FloatTypes{}, args.cos_sin_cache.dtype(), [&](auto entry) {
      Rotate<decltype(type), decltype(entry)>(context, rotation);
    });
  });
}

}  // namespace infini::ops::cuda
