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
[[gnu::flatten]] inline void ForEachChunk(int64_t length, bool dense, Body body,
                                          int64_t i = 0) {
  if (dense) {
    for (; i + kLanes <= length; i += kLanes) body(WholeChunk{i});
  }
  for (; i < length; i += kLanes) {
    body(PartialChunk{i, static_cast<int>(Min<int64_t>(length - i, kLanes))});
  }
}

// The elements in a cache line.
template <typename T>
inline constexpr int kLineOf = 64 / sizeof(T);

// `data` may point anywhere. What is read once can be non-temporal, and so
// displace nothing.
template <int kCount = 1, bool kNonTemporal = false, typename T>
INFINI_OPS_INLINE void Prefetch(const T* data) {
#pragma GCC unroll 32
  for (int i = 0; i < kCount; i += kLineOf<T>)
    __builtin_prefetch(data + i, 0, kNonTemporal ? 0 : 3);
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_SIMD_CHUNKS_H_
