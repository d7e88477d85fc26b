// A block for each token. Each thread turns a pack of pairs in one head, or
// copies channels that do not turn. The heads share the tables' rows through
// the cache. Bound by memory.

#include "core/views.h"
#include "native/cuda/device/row.cuh"
#include "native/cuda/launch.cuh"
#include "native/cuda/ops/attention/turn.cuh"
#include "native/shared/strided.h"
#include "ops/attention/mrope_place.h"

namespace infini::ops::cuda {

namespace {

constexpr unsigned kMostThreads = 512;

struct Heads {
  shared::Floats<2> from;
  shared::Floats<2> to;
};

struct MropeTask {
  Heads q;
  Heads k;
  shared::Floats<2> cosines;
  shared::Floats<2> sines;
  shared::Strided<int64_t, IndexTypes, 2> positions;
  MropeSections sections;
  int64_t table_rows;
  unsigned query_heads;
  unsigned head_size;
  unsigned turned_packs;  // In each half of the channels that turn.
  unsigned head_items;
  unsigned items;
};

// A position out of range leaves its pair as it is.
template <typename Entry, typename T, int kSize>
__device__ void Turn(const MropeTask& task, const MropePlace& place,
                     unsigned first_pair, Pack<T, kSize>* x) {
  Pack<Entry, kSize> cosines;
  Pack<Entry, kSize> sines;
#pragma unroll
  for (int i = 0; i < kSize; ++i) {
    const unsigned pair = first_pair + i;
    const int64_t position = place(pair);
    cosines.Set(i, 1);
    sines.Set(i, 0);
    if (InRange(position, task.table_rows)) {
      cosines.items[i] = *task.cosines.AddressOf<Entry>(position, pair);
      sines.items[i] = *task.sines.AddressOf<Entry>(position, pair);
    }
  }
  TurnPairs(cosines, sines, 1, true, x);
}

template <typename T, typename Entry, int kSize>
__global__ void __launch_bounds__(kMostThreads)
    MropeKernel(const INFINI_OPS_GRID_CONSTANT MropeTask task) {
  const unsigned token = blockIdx.x;
  AwaitEarlierKernels();
  const MropePlace place{task.sections, task.positions(0, token),
                         task.positions(1, token), task.positions(2, token)};
  for (unsigned item = threadIdx.x; item < task.items; item += blockDim.x) {
    const unsigned head = item / task.head_items;
    const unsigned pack = item % task.head_items;
    const bool is_query = head < task.query_heads;
    const Heads& heads = is_query ? task.q : task.k;
    const int64_t channel =
        int64_t{is_query ? head : head - task.query_heads} * task.head_size;
    const Row<T, kSize> from{heads.from.AddressOf<T>(token, channel),
                             heads.from.strides[1]};
    const Row<T, kSize> to{heads.to.AddressOf<T>(token, channel), 1};
    const unsigned second = task.turned_packs + pack;
    if (pack >= task.turned_packs) {
      to.Store(second, from.Load(second));
      continue;
    }
    Pack<T, kSize> x[2] = {from.Load(pack), from.Load(second)};
    Turn<Entry>(task, place, pack * kSize, x);
    to.Store(pack, x[0]);
    to.Store(second, x[1]);
  }
}

template <typename T, typename Entry>
void Rotate(const Context& context, const MropeArgs& args) {
  constexpr int kFull = kFullPack<T>;
  const unsigned pairs = args.rot / 2;
  const unsigned head_size = args.head;
  const unsigned query_heads = args.q.size(1) / head_size;
  const unsigned heads = query_heads + args.k.size(1) / head_size;
  const bool is_in_place =
      args.q.data() == args.qo.data() && args.k.data() == args.ko.data();
  bool packed = pairs % kFull == 0 && head_size % kFull == 0;
  for (const Tensor* each : {&args.q, &args.k, &args.qo, &args.ko})
    packed &= each->numel() == 0 || HasPackedRows<kFull, T>(*each);
  VisitPackSize<kFull>(packed, [&](auto size) {
    const unsigned head_items =
        (is_in_place ? pairs : head_size - pairs) / size;
    const MropeTask task{{args.q, args.qo},
                         {args.k, args.ko},
                         args.cos,
                         args.sin,
                         Expand(args.p, {3, args.q.size(0)}),
                         MropeSections::Of(args),
                         Extent(args.cos, 0),
                         query_heads,
                         head_size,
                         pairs / size,
                         head_items,
                         heads * head_items};
    const unsigned threads = RoundUp(
        CeilDiv(task.items, CeilDiv(task.items, kMostThreads)), kWarpSize);
    Launch<MropeKernel<T, Entry, size>>(
        context, {Extent(args.q, 0), threads, 0, {&args.qo, &args.ko}}, task);
  });
}

}  // namespace

void Mrope(const Context& context, const MropeArgs& args) {
  if (args.q.numel() + args.k.numel() == 0) return;
  VisitType(FloatTypes{}, args.q.dtype(), [&](auto type) {
    VisitType(FloatTypes{}, args.cos.dtype(), [&](auto entry) {
      Rotate<decltype(type), decltype(entry)>(context, args);
    });
  });
}

}  // namespace infini::ops::cuda
