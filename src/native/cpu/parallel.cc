#include "native/cpu/parallel.h"

#include <pthread.h>

#include <atomic>
#include <exception>

#ifdef _OPENMP
#include <omp.h>
#endif

#include "core/forks.h"

namespace infini::ops::cpu {
namespace {

std::atomic<int> chosen_count{0};

thread_local bool has_led_a_team = false;

#ifdef _OPENMP
// Nor may torch, in a forked child, wait for a pool that we started.
[[maybe_unused]] const int kForkHandler = pthread_atfork(nullptr, nullptr, [] {
  if (has_led_a_team) omp_set_num_threads(1);
});
#endif

}  // namespace

int ThreadCount() {
#ifdef _OPENMP
  if (!MayHaveLostThreads() && omp_in_parallel() == 0) {
    const int chosen = chosen_count.load(std::memory_order_relaxed);
    return chosen > 0 ? chosen : omp_get_max_threads();
  }
#endif
  return 1;
}

void SetThreadCount(int count) { chosen_count = count; }

void detail::Share(int64_t count, int64_t smallest_range,
                   void (*run)(const void*, int64_t, int64_t),
                   const void* body) {
  const int64_t threads = ThreadCount();
  if (threads == 1) return run(body, 0, count);

  has_led_a_team = true;
  std::atomic<int64_t> next{0};
  std::exception_ptr failure;
  // Always the whole team: a smaller one makes libgomp end the other threads.
#pragma omp parallel num_threads(threads)
  try {
    int64_t begin = next.load(std::memory_order_relaxed);
    while (begin < count) {
      const int64_t size = Max((count - begin) / (2 * threads), smallest_range);
      const int64_t end = Min(begin + size, count);
      if (next.compare_exchange_weak(begin, end, std::memory_order_relaxed)) {
        run(body, begin, end);
        begin = end;
      }
    }
    // Streamed stores need a full fence to be seen in order.
    std::atomic_thread_fence(std::memory_order_seq_cst);
  } catch (...) {
#pragma omp critical
    failure = std::current_exception();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace infini::ops::cpu
