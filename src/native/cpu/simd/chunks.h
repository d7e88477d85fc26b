#ifndef INFINI_OPS_NATIVE_CPU_SIMD_CHUNKS_H_
#define INFINI_OPS_NATIVE_CPU_SIMD_CHUNKS_H_

// Walking runs a vector at a time. One body serves whole vectors, the tail and
// strided memory, because the type of its chunk picks the loads and stores.

#include "native/cpu/runs.h"
#include "native/cpu/simd/convert.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

// `kLanes` neighbouring elements.
struct WholeChunk {
  int64_t first;
};

// Up to `kLanes` elements of any stride.
struct PartialChunk {
  int64_t first;
  int count;
};

template <typename T>
INFINI_OPS_INLINE Vec Load(Run<T> run, WholeChunk chunk) {
  return Load(run.data + chunk.first);
}

// Unused lanes are 0.
template <typename T>
[[gnu::noinline]] Vec Load(Run<T> run, PartialChunk chunk) {
  std::remove_const_t<T> lanes[kLanes] = {};
  for (int i = 0; i < chunk.count; ++i) lanes[i] = run[chunk.first + i];
  return Load(lanes);
}

template <typename T>
INFINI_OPS_INLINE void Store(Vec x, Run<T> run, WholeChunk chunk) {
  Store(x, run.data + chunk.first);
}

template <typename T>
[[gnu::noinline]] void Store(Vec x, Run<T> run, PartialChunk chunk) {
  T lanes[kLanes];
  Store(x, lanes);
  for (int i = 0; i < chunk.count; ++i) run[chunk.first + i] = lanes[i];
}

// `x` with `filler` in the chunk's unused lanes.
INFINI_OPS_INLINE Vec Pad(Vec x, WholeChunk /*chunk*/, float /*filler*/) {
  return x;
}

INFINI_OPS_INLINE Vec Pad(Vec x, PartialChunk chunk, float filler) {
  return LaneIndices() < chunk.count ? x : Splat(filler);
}

template <typename... T>
bool AreDense(Run<T>... runs) {
  return ((runs.stride == 1) && ...);
}

// `dense` says that every run which `body` touches has stride 1.
template <typename Body>
[[gnu::flatten]] inline void ForEachChunk(int64_t length, bool dense,
                                          Body body) {
  int64_t i = 0;
  if (dense) {
    for (; i + kLanes <= length; i += kLanes) body(WholeChunk{i});
  }
  for (; i < length; i += kLanes) {
    body(PartialChunk{i, static_cast<int>(Min<int64_t>(length - i, kLanes))});
  }
}

// Folds `step(accumulator, chunk)` over the chunks. Several accumulators take
// turns, which hides the latency of each; `merge` joins them.
template <typename Step, typename Merge>
[[gnu::flatten]] inline Vec FoldChunks(int64_t length, bool dense, Vec start,
                                       Step step, Merge merge) {
  Vec partial[4] = {start, start, start, start};
  int64_t i = 0;
  for (; dense && i + int64_t{4} * kLanes <= length;) {
#pragma GCC unroll 4
    for (Vec& accumulator : partial) {
      accumulator = step(accumulator, WholeChunk{i});
      i += kLanes;
    }
  }
  Vec total =
      merge(merge(partial[0], partial[1]), merge(partial[2], partial[3]));
  ForEachChunk(length - i, dense, [&](auto chunk) {
    chunk.first += i;
    total = step(total, chunk);
  });
  return total;
}

// The sum of a fold that starts from zeros.
template <typename Step>
float SumChunks(int64_t length, bool dense, Step step) {
  return SumOf(FoldChunks(length, dense, Vec{}, step,
                          [](Vec a, Vec b) { return a + b; }));
}

// The largest element of a run that is not NaN, or -inf.
template <typename T>
float LargestIn(Run<T> run, int64_t length) {
  return LargestOf(FoldChunks(
      length, AreDense(run), Splat(-kInfinity),
      [=](Vec largest, auto chunk) {
        return Larger(Pad(Load(run, chunk), chunk, -kInfinity), largest);
      },
      [](Vec a, Vec b) { return Larger(a, b); }));
}

// Sets each vector of `out` to `function` of the inputs' vectors.
template <typename Out, typename... In, typename Function, typename... Tensors>
void MapVectors(const Function& function, const Tensor& out,
                const Tensors&... inputs) {
  ForEachRunOf<Out, In...>(
      [&](int64_t length, Run<Out> to, Run<In>... from) {
        ForEachChunk(length, AreDense(to, from...), [=](auto chunk) {
          Store(function(Load(from, chunk)...), to, chunk);
        });
      },
      out, inputs...);
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_SIMD_CHUNKS_H_
