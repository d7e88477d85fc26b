// A team of threads for each row. Rows too long and too few to fill the device
// are cut into parts, whose winners a second kernel compares. Bound by memory.

#include "infini/ops/operators/argmax.h"
#include "native/cuda/device/pack.cuh"
#include "native/cuda/device/reduce.cuh"
#include "native/cuda/launch.cuh"
#include "native/cuda/scratch.h"
#include "ops/sampling/maximum.h"

namespace infini::ops::cuda {

namespace {

template <typename T>
using Best = Candidate<ComputeType<T>>;

struct Better {
  template <typename C>
  __device__ C operator()(const C& a, const C& b) const {
    return b.Beats(a) ? b : a;
  }
};

template <typename T, int kSize>
__global__ void __launch_bounds__(1024)
    SearchKernel(const MaximumSearch search, const T* input, int64_t* out,
                 int parts, Best<T>* winners) {
  const int64_t row = RowIndex() / parts;
  const int64_t part = RowIndex() % parts;
  const bool is_active = row < search.rows.count;
  const Offsets<2> offsets = search.rows.At(is_active ? row : 0);
  input += offsets[MaximumSearch::kInput];
  AwaitEarlierKernels();

  Best<T> best{Widen(*input), 0};
  const int64_t packs = is_active ? search.elements.count : 0;
#pragma unroll 4
  for (int64_t pack = part * blockDim.x + threadIdx.x; pack < packs;
       pack += int64_t{parts} * blockDim.x) {
    const Pack<T, kSize> x = LoadPack<kSize>(
        input + (kSize > 1 ? pack * kSize : search.elements.At(pack)[0]));
#pragma unroll
    for (int i = 0; i < kSize; ++i)
      best = Better()(best, {x[i], pack * kSize + i});
  }
  best = ReduceTeam(best, Better());
  if (!is_active || threadIdx.x != 0) return;
  if (parts > 1) {
    winners[RowIndex()] = best;
  } else {
    out[offsets[MaximumSearch::kOut]] = best.index;
  }
}

template <typename Winner>
__global__ void FinalKernel(const LoopNest<2> rows, const Winner* winners,
                            int parts, int64_t* out) {
  winners += int64_t{blockIdx.x} * parts;
  out += rows.At(blockIdx.x)[MaximumSearch::kOut];
  AwaitEarlierKernels();
  Winner best = winners[0];
#pragma unroll 4
  for (int i = threadIdx.x; i < parts; i += kWarpSize)
    best = Better()(best, winners[i]);
  best = ReduceLanes(best, kWarpSize, Better());
  if (threadIdx.x == 0) *out = best.index;
}

template <int kSize>
bool HasPacks(const MaximumSearch& search) {
  bool packed = search.elements.depth == 1 &&
                search.elements.count % kSize == 0 &&
                search.elements.strides[0][0] == 1;
  for (int level = 0; level < search.rows.depth; ++level) {
    packed &= search.rows.strides[level][MaximumSearch::kInput] % kSize == 0;
  }
  return packed;
}

template <typename T, int kSize>
void Search(const Context& context, MaximumSearch search, const T* input,
            int64_t* out) {
  constexpr int kPartThreads = 256;
  constexpr int64_t kLongRow = 8 * kPartThreads;  // In packs.
  search.elements = InPacks(search.elements, kSize);
  const int64_t rows = search.rows.count;
  const int64_t packs = search.elements.count;
  const auto parts = static_cast<int>(
      packs < kLongRow ? 1
                       : Clamp<int64_t>(8 * MultiprocessorCount(context) / rows,
                                        1, CeilDiv(packs, kPartThreads)));
  Scratch scratch(context);
  Best<T>* const winners = scratch.Take<Best<T>>(parts > 1 ? rows * parts : 0);
  Launch<SearchKernel<T, kSize>>(
      context,
      TeamsFor(rows * parts, parts > 1 ? kPartThreads : CeilDiv(packs, 4)),
      search, input, out, parts, winners);
  if (parts == 1) return;
  Launch<FinalKernel<Best<T>>>(context, {rows, kWarpSize}, search.rows, winners,
                               parts, out);
}

}  // namespace

void Argmax(const Context& context, const ArgmaxArgs& args) {
  const MaximumSearch search = Lower(args);
  VisitType(ArithmeticTypes{}, args.input.dtype(), [&](auto type) {
    using T = decltype(type);
    // Only the types that logits have get a packed kernel.
    constexpr int kFull = kIsOneOf<T, FloatTypes> ? kFullPack<T> : 1;
    const T* const input = args.input.data<T>();
    VisitPackSize<kFull>(
        StartsPack<kFull>(input) && HasPacks<kFull>(search), [&](auto size) {
          Search<T, size>(context, search, input, args.out.data<int64_t>());
        });
  });
}

}  // namespace infini::ops::cuda
