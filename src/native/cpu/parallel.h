#ifndef INFINI_OPS_NATIVE_CPU_PARALLEL_H_
#define INFINI_OPS_NATIVE_CPU_PARALLEL_H_

// The only use of threads. They are OpenMP's, which torch shares, unless there
// are too few cores for a team: then they are those of pool.h.

#include <cstdint>

#include "core/host_device.h"

namespace infini::ops::cpu {

// For the calling thread, now: 1 inside a parallel region.
int ThreadCount();

// 0 goes back to the default.
void SetThreadCount(int count);

namespace detail {

// Work, in elements touched, that takes longer than waking the other threads.
inline constexpr int64_t kWorkWorthSharing = 1 << 15;

void Share(int64_t count, int64_t smallest_range,
           void (*run)(const void* body, int64_t begin, int64_t end),
           const void* body);

}  // namespace detail

// Calls `body(begin, end)` on ranges that together make up [0, count). `work`
// is about how many elements each item touches. Ranges shrink towards the end,
// so uneven items should come lightest first.
template <typename Body>
void ParallelFor(int64_t count, int64_t work, const Body& body) {
  if (static_cast<double>(count) * static_cast<double>(work) <
      detail::kWorkWorthSharing) {
    return body(int64_t{0}, count);
  }
  const int64_t smallest_range =
      CeilDiv(detail::kWorkWorthSharing / 2, Max<int64_t>(work, 1));
  if (count < 2 * smallest_range) return body(int64_t{0}, count);
  detail::Share(
      count, smallest_range,
      [](const void* erased, int64_t begin, int64_t end) {
        (*static_cast<const Body*>(erased))(begin, end);
      },
      &body);
}

// The same, with `body(item)`.
template <typename Body>
void ParallelForEach(int64_t count, int64_t work, const Body& body) {
  ParallelFor(count, work, [&](int64_t begin, int64_t end) {
    for (int64_t item = begin; item < end; ++item) body(item);
  });
}

}  // namespace infini::ops::cpu

#endif  // INFINI_OPS_NATIVE_CPU_PARALLEL_H_
