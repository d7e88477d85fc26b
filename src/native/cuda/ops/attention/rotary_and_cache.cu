// A team of lanes for each head of a token's query, key and value, with the
// head in their registers. In decode it has its angles before it waits, and
// relays, so that attention can find its keys meanwhile. Bound by latency
// there, and otherwise by memory.

#include "core/views.h"
#include "infini/ops/operators/rotary_and_cache.h"
#include "native/cuda/device/held_pack.cuh"
#include "native/cuda/device/pack.cuh"
#include "native/cuda/device/reduce.cuh"
#include "native/cuda/launch.cuh"
#include "native/cuda/ops/attention/turn.cuh"
#include "ops/attention/attention.h"
#include "ops/attention/cache_rules.h"
#include "ops/attention/token_store.h"

namespace infini::ops::cuda {

namespace {

enum Kind { kQuery, kKey, kValue, kKinds };

struct Preparation {
  INFINI_OPS_HOST_DEVICE int64_t heads() const {
    return query_heads + 2 * kv_heads;
  }

  Heads tokens[kKinds];
  Heads caches[kKinds];  // The query has none.
  const void* norms[kKinds];
  int64_t norm_strides[kKinds];
  const int64_t* positions;
  const int64_t* slots;
  const void* table;
  int64_t table_rows;
  int64_t table_stride;
  int64_t token_count;
  int64_t block_size;
  int64_t slot_count;
  int64_t query_heads;
  int64_t kv_heads;
  int head_size;
  int pairs;  // That turn.
  float eps;
  float norm_offset;
  bool is_neox;
};

// Writes to a cache of the tokens' own type.
template <typename T>
struct PlainStore {
  using Element = T;

  struct Head {
    template <int kSize>
    __device__ void Set(int channel, const Pack<T, kSize>& pack) const {
      StorePack(pack, data + channel);
    }

    T* data;
  };

  __device__ Head At(const Heads& cache, int /*kind*/, int64_t block,
                     int64_t place, int64_t head) const {
    return {cache.At<T>(block, place, head)};
  }
};

// Of one kind of head. A single one may be given on the host.
struct CacheScales {
  CacheScales(const Tensor& scales, const Tensor& tokens) {
    if (const auto on_host = ScaleOnHost(scales, tokens)) {
      from_host = *on_host;
    } else {
      on_device = HeadScales(scales);
    }
  }

  HeadScales on_device;
  float from_host = 1;
};

struct Float8Store {
  using Element = uint8_t;

  struct Head {
    template <typename T, int kSize>
    __device__ void Set(int channel, const Pack<T, kSize>& pack) const {
      const float largest = LargestOf(dtype);
      Pack<uint8_t, kSize> codes;
#pragma unroll
      for (int i = 0; i < kSize; ++i) {
        const float scaled = Clamp(pack[i] / scale, -largest, largest);
        codes.items[i] = dtype == DataType::kFloat8E4M3
                             ? BitCast<uint8_t>(Float8E4M3(scaled))
                             : BitCast<uint8_t>(Float8E5M2(scaled));
      }
      StorePack(codes, data + channel);
    }

    uint8_t* data;
    DataType dtype;
    float scale;
  };

  __device__ Head At(const Heads& cache, int kind, int64_t block, int64_t place,
                     int64_t head) const {
    const CacheScales scales = kind == kKey ? keys : values;
    return {cache.At<uint8_t>(block, place, head), dtype,
            scales.on_device[head] * scales.from_host};
  }

  DataType dtype;
  CacheScales keys;
  CacheScales values;
};

// Or zeros.
template <int kSize, typename T>
__device__ Pack<T, kSize> LoadPackIf(bool exists, const T* data) {
  return HeldPack<T, kSize>::LoadIf(exists, data).pack();
}

// Every channel of a head is in a pair, whether it turns or not, and `kSize`
// pairs fill two packs. A lane has this many packs.
template <int kSize>
constexpr int kLanePacks = 2 * CeilDiv(kMaxHeadSize / 2 / kSize, kWarpSize);

// Calls `body(pack, its first pair, its first channel)`.
template <int kSize, typename Body>
__device__ void ForEachPack(const Preparation& task, Body body) {
#pragma unroll
  for (int pack = 0; pack < kLanePacks<kSize>; ++pack) {
    const int pair = (threadIdx.x + pack / 2 * kWarpSize) * kSize;
    body(pack, pair,
         task.is_neox && pair < task.pairs ? pair + pack % 2 * task.pairs
                                           : 2 * pair + pack % 2 * kSize);
  }
}

// Every lane of the warp must call it, even if its kind of head has no norm.
template <typename T, int kSize>
__device__ void Normalize(const Preparation& task, int kind,
                          const HeldPack<T, kSize>* weights,
                          Pack<T, kSize>* x) {
  float squares = 0;
  ForEachPack<kSize>(task, [&](int pack, int, int) {
#pragma unroll
    for (int i = 0; i < kSize; ++i) squares += x[pack][i] * x[pack][i];
  });
  const float scale = rsqrtf(
      ReduceLanes(squares, blockDim.x, Plus()) / task.head_size + task.eps);
  if (task.norms[kind] == nullptr) return;
  ForEachPack<kSize>(task, [&](int pack, int, int) {
#pragma unroll
    for (int i = 0; i < kSize; ++i)
      x[pack].Set(i,
                  x[pack][i] * scale * (weights[pack][i] + task.norm_offset));
  });
}

// With `kIsEarly`, it relays, and loads all but the heads before it waits.
template <typename T, typename Entry, int kSize, typename Store, bool kIsEarly>
__global__ void PrepareKernel(const INFINI_OPS_GRID_CONSTANT Preparation task,
                              const Store store) {
  if (kIsEarly) AllowNextGrid();
  // A team past the end has no channels, but stays for its warp's shuffles.
  const int64_t token = Min(RowIndex() / task.heads(), task.token_count - 1);
  int64_t head = RowIndex() - token * task.heads();
  const int size = head < task.heads() ? task.head_size : 0;
  const int kind = head < task.query_heads                   ? kQuery
                   : head < task.query_heads + task.kv_heads ? kKey
                                                             : kValue;
  if (kind != kQuery) head -= task.query_heads + (kind - kKey) * task.kv_heads;
  T* const vector = task.tokens[kind].At<T>(0, token, head);
  Pack<T, kSize> x[kLanePacks<kSize>];
  const auto load_head = [&] {
    ForEachPack<kSize>(task, [&](int pack, int, int channel) {
      x[pack] = LoadPackIf<kSize>(channel < size, vector + channel);
    });
  };
  HeldPack<T, kSize> weights[kLanePacks<kSize>];
  const auto load_weights = [&] {
    const auto* const norm = static_cast<const T*>(task.norms[kind]);
    ForEachPack<kSize>(task, [&](int pack, int, int channel) {
      weights[pack] =
          HeldPack<T, kSize>::LoadIf(norm != nullptr && channel < size,
                                     norm + channel * task.norm_strides[kind]);
    });
  };
  if (!kIsEarly) AwaitEarlierKernels();

  // Until the wait, the L1 cache may hold an earlier step's.
  using Index = std::conditional_t<kIsEarly, volatile int64_t, int64_t>;
  const int64_t position = static_cast<const Index*>(task.positions)[token];
  const int64_t slot = static_cast<const Index*>(task.slots)[token];
  kIsEarly ? load_weights() : load_head();
  const int turning =
      kind != kValue && InRange(position, task.table_rows) ? task.pairs : 0;
  const Entry* const entries =
      static_cast<const Entry*>(task.table) + position * task.table_stride;
  Pack<Entry, kSize> angles[kLanePacks<kSize>];  // Cosines, then sines.
  ForEachPack<kSize>(task, [&](int pack, int pair, int) {
    angles[pack] = LoadPackIf<kSize>(pair < turning,
                                     entries + pair + pack % 2 * task.pairs);
  });
  const bool is_cached =
      kind != kQuery && size > 0 && InRange(slot, task.slot_count);
  const auto cached =
      is_cached ? store.At(task.caches[kind], kind, slot / task.block_size,
                           slot % task.block_size, head)
                : typename Store::Head{};
  if (kIsEarly) {
    AwaitEarlierKernels();
    load_head();
  }

  if (task.norms[kQuery] != nullptr || task.norms[kKey] != nullptr) {
    if (!kIsEarly) load_weights();
    Normalize(task, kind, weights, x);
  }
  ForEachPack<kSize>(task, [&](int pack, int pair, int channel) {
    if (pack % 2 == 0 && pair < turning)
      TurnPairs(angles[pack], angles[pack + 1], 1, task.is_neox, x + pack);
    if (channel >= size) return;
    if (kind != kValue) StorePack(x[pack], vector + channel);
    if (is_cached) cached.Set(channel, x[pack]);
  });
}

template <typename T, typename Entry, typename Cached>
bool HasWholePacks(const Preparation& task) {
  constexpr int kFull = kFullPack<T>;
  bool packed = task.head_size % (2 * kFull) == 0 && task.pairs % kFull == 0 &&
                task.table_stride % kFull == 0 &&
                StartsPack<kFull>(static_cast<const Entry*>(task.table));
  for (int kind = 0; kind < kKinds; ++kind) {
    const auto* const norm = static_cast<const T*>(task.norms[kind]);
    packed &= task.tokens[kind].IsAligned(kFull, sizeof(T)) &&
              task.caches[kind].IsAligned(kFull, sizeof(Cached)) &&
              (norm == nullptr ||
               (task.norm_strides[kind] == 1 && StartsPack<kFull>(norm)));
  }
  return packed;
}

template <typename T, typename Entry, typename Store>
void Prepare(const Context& context, const Preparation& task, Store store,
             WriteSet writes, bool may_be_early) {
  const bool packed = HasWholePacks<T, Entry, typename Store::Element>(task);
  VisitPackSize<kFullPack<T>>(packed, [&](auto size) {
    const LaunchConfig shape =
        TeamsFor(task.token_count * task.heads(),
                 Min<int>(task.head_size / 2 / size, kWarpSize));
    if constexpr (size > 1) {
      if (may_be_early) {
        return Launch<PrepareKernel<T, Entry, size, Store, true>>(
            context, shape.Writing(writes).Relaying(true), task, store);
      }
    }
    Launch<PrepareKernel<T, Entry, size, Store, false>>(
        context, shape.Writing(writes), task, store);
  });
}

}  // namespace

void RotaryAndCache(const Context& context, const RotaryAndCacheArgs& args) {
  const auto data_of = [](const std::optional<Tensor>& norm) {
    return norm ? norm->data() : nullptr;
  };
  const auto stride_of = [](const std::optional<Tensor>& norm) {
    return norm ? norm->stride(0) : 0;
  };
  const Tensor& table = args.cos_sin_cache;
  // With many tokens, most blocks start too late to gain, and would load their
  // heads only after the angles.
  constexpr int64_t kFewTokens = 64;
  const bool may_be_early =
      Extent(args.key, 0) <= kFewTokens && MayRelay(context) &&
      AreSettled(context, args.positions, args.slot_mapping, table,
                 args.query_norm, args.key_norm, args.k_scale, args.v_scale);
  const Preparation task{
      {Heads(args.query), Heads(args.key), Heads(args.value)},
      {Heads(), Heads(args.key_cache), Heads(args.value_cache)},
      {data_of(args.query_norm), data_of(args.key_norm)},
      {stride_of(args.query_norm), stride_of(args.key_norm)},
      args.positions.data<int64_t>(),
      args.slot_mapping.data<int64_t>(),
      table.data(),
      Extent(table, 0),
      table.stride(0),
      Extent(args.key, 0),
      Extent(args.key_cache, 1),
      Extent(args.key_cache, 0) * Extent(args.key_cache, 1),
      Extent(args.query, 1),
      Extent(args.key, 1),
      static_cast<int>(args.key.size(2)),
      static_cast<int>(table.size(1) / 2),
      args.eps,
      args.norm_offset,
      args.is_neox};
  const WriteSet writes{&args.query, &args.key, &args.key_cache,
                        &args.value_cache};
  const std::optional<DataType> float8 = Float8Named(args.kv_cache_dtype);
  VisitType(FloatTypes{}, args.key.dtype(), [&](auto type) {
    VisitType(FloatTypes{}, table.dtype(), [&](auto entry) {
      using T = decltype(type);
      using Entry = decltype(entry);
      if (!float8)
        return Prepare<T, Entry>(context, task, PlainStore<T>(), writes,
                                 may_be_early);
      Prepare<T, Entry>(
          context, task,
          Float8Store{
              *float8, {args.k_scale, args.key}, {args.v_scale, args.value}},
          writes, may_be_early);
    });
  });
}

}  // namespace infini::ops::cuda
