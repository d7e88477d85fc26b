// A warp for each head of a token's query, key and value, with the head in its
// registers. In decode the launch bounds the speed, and otherwise memory.

#include "core/views.h"
#include "infini/ops/operators/rotary_and_cache.h"
#include "native/cuda/device/pack.cuh"
#include "native/cuda/device/reduce.cuh"
#include "native/cuda/launch.cuh"
#include "ops/attention/attention.h"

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
  bool is_neox;
};

// Every channel is in a pair, whether it turns or not. A lane has `kPairs` of
// them.
template <typename T, typename Entry, int kPairs>
__global__ void PrepareKernel(const INFINI_OPS_GRID_CONSTANT Preparation task) {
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
      x[i] = Widen(Narrow<T>(x[i] * scale * weights[i]));
    });
  }
  const bool is_cached = kind != kQuery && InRange(slot, task.slot_count);
  T* const cached = is_cached
                        ? task.caches[kind].At<T>(slot / task.block_size,
                                                  slot % task.block_size, head)
                        : nullptr;
  for_each_channel([&](int i, int pair, int channel) {
    const float partner = i % 2 == 0 ? -x[i ^ 1] : x[i ^ 1];
    const T result = Narrow<T>(pair < turning ? x[i] * angles[i & ~1] +
                                                    partner * angles[i | 1]
                                              : x[i]);
    if (kind != kValue) vector[channel] = result;
    if (is_cached) cached[channel] = result;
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
      args.is_neox};
  const LaunchConfig shape = TeamsFor(
      task.token_count * (task.query_heads + 2 * task.kv_heads), kWarpSize);
  VisitType(FloatTypes{}, args.key.dtype(), [&](auto type) {
    VisitType(FloatTypes{}, table.dtype(), [&](auto entry) {
      constexpr int kMostPairs = CeilDiv(kMaxHeadSize / 2, kWarpSize);
      if (task.head_size <= kMaxHeadSize / 2) {
        return Launch<PrepareKernel<decltype(type), decltype(entry),
                                    CeilDiv(kMostPairs, 2)>>(context, shape,
                                                             task);
      }
      Launch<PrepareKernel<decltype(type), decltype(entry), kMostPairs>>(
          context, shape, task);
    });
  });
}

}  // namespace infini::ops::cuda
