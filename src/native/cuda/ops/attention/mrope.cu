// A block for each token. Each thread gathers the angles of a pack of pairs and
// turns them in a few heads, or copies channels that do not turn. Bound by
// memory.

#include "core/views.h"
#include "native/cuda/device/row.cuh"
#include "native/cuda/launch.cuh"
#include "native/shared/strided.h"
#include "ops/attention/mrope_place.h"

namespace infini::ops::cuda {

namespace {

constexpr unsigned kMostThreads = 256;
constexpr unsigned kOwnHeads = 4;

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
  unsigned heads;
  unsigned head_size;
  unsigned turned_packs;  // In each half of the channels that turn.
  unsigned head_items;
  unsigned items;
};

template <typename Entry, int kSize>
struct Angles {
  // A position out of range leaves its pair as it is.
  __device__ Angles(const MropeTask& task, const MropePlace& place,
                    unsigned first_pair) {
#pragma unroll
    for (int i = 0; i < kSize; ++i) {
      using One = HeldPack<Entry, 1>;
      const unsigned pair = first_pair + i;
      const int64_t position = place(pair);
      const bool exists = InRange(position, task.table_rows);
      cosines[i] =
          One::LoadIf(exists, task.cosines.AddressOf<Entry>(position, pair),
                      One::Filled(1));
      sines[i] =
          One::LoadIf(exists, task.sines.AddressOf<Entry>(position, pair));
    }
  }

  HeldPack<Entry, 1> cosines[kSize];
  HeldPack<Entry, 1> sines[kSize];
};

template <typename T, typename Entry, int kSize>
__global__ void __launch_bounds__(kMostThreads)
    MropeKernel(const INFINI_OPS_GRID_CONSTANT MropeTask task) {
  const unsigned token = blockIdx.x;
  const auto row_of = [&](shared::Floats<2> Heads::*side, unsigned head) {
    const bool is_query = head < task.query_heads;
    const shared::Floats<2>& tensor = is_query ? task.q.*side : task.k.*side;
    const int64_t channel =
        int64_t{is_query ? head : head - task.query_heads} * task.head_size;
    return Row<T, kSize>{tensor.AddressOf<T>(token, channel),
                         tensor.strides[1]};
  };
  AwaitEarlierKernels();
  for (unsigned item = threadIdx.x; item < task.items; item += blockDim.x) {
    const unsigned first_head = item / task.head_items * kOwnHeads;
    const unsigned pack = item % task.head_items;
    const unsigned second = task.turned_packs + pack;
    const auto for_each_head = [&](auto body) {
#pragma unroll
      for (unsigned i = 0; i < kOwnHeads; ++i) {
        if (first_head + i < task.heads) body(i, first_head + i);
      }
    };
    if (pack >= task.turned_packs) {
      for_each_head([&](int, unsigned head) {
        row_of(&Heads::to, head)
            .Store(second, row_of(&Heads::from, head).Load(second));
      });
      continue;
    }
    HeldPack<T, kSize> x[kOwnHeads];
    HeldPack<T, kSize> y[kOwnHeads];
    for_each_head([&](int own, unsigned head) {
      x[own] = row_of(&Heads::from, head).Hold(pack);
      y[own] = row_of(&Heads::from, head).Hold(second);
    });
    const Angles<Entry, kSize> angles(
        task,
        {task.sections, task.positions(0, token), task.positions(1, token),
         task.positions(2, token)},
        pack * kSize);
    const auto turned = [&](const auto& along, const auto& across, float sign) {
      return PackOf<T, kSize>([&](int i) {
        return along[i] * angles.cosines[i][0] +
               across[i] * (sign * angles.sines[i][0]);
      });
    };
    for_each_head([&](int own, unsigned head) {
      row_of(&Heads::to, head).Store(pack, turned(x[own], y[own], -1));
      row_of(&Heads::to, head).Store(second, turned(y[own], x[own], 1));
    });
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
                         heads,
                         head_size,
                         pairs / size,
                         head_items,
                         CeilDiv(heads, kOwnHeads) * head_items};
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
