// The loops with which `infiniops bench` finds the CPU's ceilings. Each does
// nothing but what it measures, on all threads.

#include <cstdint>

#include "native/cpu/simd/convert.h"

#define INFINI_OPS_PROBE extern "C" [[gnu::visibility("default")]]

namespace infini::ops::cpu::INFINI_OPS_ISA {
namespace {

constexpr int64_t kPiece = 1 << 18;  // Floats that a thread takes at a time.
constexpr int kLine = 16;

template <int kStreams>
float SumPiece(const float* data) {
  constexpr int64_t kLength = kPiece / kStreams;
  Vec sums[kLine / kLanes][kStreams] = {};
  for (int64_t i = 0; i < kLength; i += kLine) {
#pragma GCC unroll 8
    for (int stream = 0; stream < kStreams; ++stream) {
      const float* const line = data + stream * kLength + i;
      __builtin_prefetch(line + 1024 / kStreams);
#pragma GCC unroll 4
      for (int j = 0; j < kLine / kLanes; ++j) {
        sums[j][stream] += Load(line + j * kLanes);
      }
    }
  }
  Vec total = {};
  for (const auto& row : sums) {
    for (const Vec& sum : row) total += sum;
  }
  return SumOf(total);
}

}  // namespace

// `count` is a multiple of `kPiece`, and `streams` is 1 or 4.
INFINI_OPS_PROBE float Read(const float* data, int64_t count, int streams) {
  float total = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : total)
  for (int64_t i = 0; i < count; i += kPiece) {
    total += streams == 1 ? SumPiece<1>(data + i) : SumPiece<4>(data + i);
  }
  return total;
}

// With stores that bypass the cache. `to` is aligned to a line.
INFINI_OPS_PROBE void Copy(const float* from, float* to, int64_t count) {
#pragma omp parallel for schedule(dynamic)
  for (int64_t first = 0; first < count; first += kPiece) {
    for (int64_t i = first; i < first + kPiece; i += kLanes) {
      Store<true>(Load(from + i), to + i);
    }
    FinishStreaming();
  }
}

// Independent float multiply-adds in registers. Returns the operations done.
INFINI_OPS_PROBE double MultiplyAdd(int64_t steps) {
  constexpr int kChains = 12;
  int threads = 0;
#pragma omp parallel reduction(+ : threads)
  {
    Vec chains[kChains] = {};
    Vec factor = Splat(0.5F);
    // The compiler must neither know the values, nor drop them.
    asm volatile("" : "+m"(chains), "+m"(factor));
    for (int64_t step = 0; step < steps; ++step) {
#pragma GCC unroll 12
      for (Vec& chain : chains) chain = MulAdd(chain, factor, factor);
    }
    asm volatile("" : : "m"(chains));
    ++threads;
  }
  return 2.0 * kChains * kLanes * static_cast<double>(steps) * threads;
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
