// A warp for each head of a token's query, key and value, with the head in its
// registers. In decode the launch bounds the speed, and otherwise memory.

#include "core/views.h"
#include "infini/ops/operators/rotary_and_cache.h"
#include "native/cuda/device/pack.cuh"
#include "native/cuda/device/reduce.cuh"
#include "native/cuda/launch.cuh"
#include "ops/attention/attention.h"
#include "ops/attention/cache_rules.h"
#include "ops/attention/token_store.h"

namespace infini::ops::cuda {

namespace {

enum Kind { kQuery, kKey, kValue, kKinds };

struct Preparation {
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
  struct Head {
    __device__ void Set(int channel, T value) const { data[channel] = value; }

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
  struct Head {
    template <typename T>
    __device__ void Set(int channel, T value) const {
      const float largest = LargestOf(dtype);
      const float scaled = Clamp(Widen(value) / scale, -largest, largest);
      data[channel] = dtype == DataType::kFloat8E4M3
                          ? BitCast<uint8_t>(Float8E4M3(scaled))
                          : BitCast<uint8_t>(Float8E5M2(scaled));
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

// Every channel is in a pair, whether it turns or not. A lane has `kPairs` of
// them.
template <typename T, typename Entry, int kPairs, typename Store>
__global__ void PrepareKernel(const INFINI_OPS_GRID_CONSTANT Preparation task,
                              const Store store) {
  const int64_t heads = task.query_heads + 2 * task.kv_heads;
  const int64_t token = RowIndex() / heads;
  int64_t head = RowIndex() - token * heads;
  const int kind = head < task.query_heads        ? kQuery
                   : head < heads - task.kv_heads ? kKey
                                                  : kValue;
  if (kind != kQuery) head -= task.query_heads + (kind - kKey) * task.kv_heads;
  const auto for_each_channel = [&](auto body) {
#pragma unroll
    for (int i = 0; i < 2 * kPairs; ++i) {
      const int pair = threadIdx.x + i / 2 * kWarpSize;
      const int channel = task.is_neox && pair < task.pairs
                              ? pair + i % 2 * task.pairs
                              : 2 * pair + i % 2;
      if (channel < task.head_size) body(i, pair, channel);
    }
  };
  AwaitEarlierKernels();
  if (token >= task.token_count) return;

  T* const vector = task.tokens[kind].At<T>(0, token, head);
  const auto* const norm = static_cast<const T*>(task.norms[kind]);
  const int64_t position = task.positions[token];
  const int64_t slot = task.slots[token];
  float x[2 * kPairs] = {};
  float weights[2 * kPairs] = {};
  for_each_channel([&](int i, int, int channel) {
    x[i] = Widen(vector[channel]);
    if (norm != nullptr)
      weights[i] = Widen(norm[channel * task.norm_strides[kind]]);
  });
  const int turning =
      kind != kValue && InRange(position, task.table_rows) ? task.pairs : 0;
  const Entry* const entries =
      static_cast<const Entry*>(task.table) + position * task.table_stride;
  float angles[2 * kPairs];  // A cosine, then a sine.
  for_each_channel([&](int i, int pair, int) {
    if (pair < turning) angles[i] = Widen(entries[pair + i % 2 * task.pairs]);
  });

  if (norm != nullptr) {
    float squares = 0;
    for (const float each : x) squares += each * each;
    const float scale = rsqrtf(
        ReduceLanes(squares, kWarpSize, Plus()) / task.head_size + task.eps);
    for_each_channel([&](int i, int, int) {
      x[i] = Widen(Narrow<T>(x[i] * scale * (weights[i] + task.norm_offset)));
    });
  }
  const bool is_cached = kind != kQuery && InRange(slot, task.slot_count);
  const auto cached =
      is_cached ? store.At(task.caches[kind], kind, slot / task.block_size,
                           slot % task.block_size, head)
                : typename Store::Head{};
  for_each_channel([&](int i, int pair, int channel) {
    const float partner = i % 2 == 0 ? -x[i ^ 1] : x[i ^ 1];
    const T result = Narrow<T>(pair < turning ? x[i] * angles[i & ~1] +
                                                    partner * angles[i | 1]
                                              : x[i]);
    if (kind != kValue) vector[channel] = result;
    if (is_cached) cached.Set(channel, result);
  });
}

template <typename T, typename Entry, typename Store>
void Prepare(const Context& context, const Preparation& task, Store store,
             WriteSet writes) {
  const LaunchConfig shape =
      TeamsFor(task.token_count * (task.query_heads + 2 * task.kv_heads),
               kWarpSize)
          .Writing(writes);
  constexpr int kMostPairs = CeilDiv(kMaxHeadSize / 2, kWarpSize);
  if (task.head_size <= kMaxHeadSize / 2) {
    return Launch<PrepareKernel<T, Entry, CeilDiv(kMostPairs, 2), Store>>(
        context, shape, task, store);
  }
  Launch<PrepareKernel<T, Entry, kMostPairs, Store>>(context, shape, task,
                                                     store);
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
        return Prepare<T, Entry>(context, task, PlainStore<T>(), writes);
      Prepare<T, Entry>(
          context, task,
          Float8Store{
              *float8, {args.k_scale, args.key}, {args.v_scale, args.value}},
          writes);
    });
  });
}

}  // namespace infini::ops::cuda
