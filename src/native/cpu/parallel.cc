#include "native/cpu/parallel.h"

#include <pthread.h>
#include <sys/resource.h>

#include <atomic>
#include <climits>
#include <cstdlib>
#include <exception>

#ifdef _OPENMP
#include <omp.h>
#endif

#include "core/forks.h"
#include "native/cpu/crowding.h"
#include "native/cpu/pool.h"
#include "native/cpu/quota.h"

namespace infini::ops::cpu {
namespace {

std::atomic<int> chosen_count{0};

}  // namespace

void SetThreadCount(int count) { chosen_count = count; }

#ifdef _OPENMP

namespace {

thread_local bool has_led_a_team = false;
thread_local bool is_in_loop = false;
thread_local Crowding crowding;

// Nor may torch, in a forked child, wait for a pool that we started.
[[maybe_unused]] const int kForkHandler = pthread_atfork(nullptr, nullptr, [] {
  if (has_led_a_team) omp_set_num_threads(1);
});

// More threads than this would be throttled in the middle of calls.
int MostThreads() {
  static const int kMost = std::getenv("OMP_NUM_THREADS") == nullptr
                               ? CoreQuota().value_or(INT_MAX)
                               : INT_MAX;
  return kMost;
}

// Guided scheduling: each thread takes a share of what is left.
struct Loop {
  void Work() noexcept {
    is_in_loop = true;
    try {
      int64_t begin = next.load(std::memory_order_relaxed);
      while (begin < count) {
        const int64_t size =
            Max((count - begin) / (2 * threads), smallest_range);
        const int64_t end = Min(begin + size, count);
        if (next.compare_exchange_weak(begin, end, std::memory_order_relaxed)) {
          run(body, begin, end);
          begin = end;
        }
      }
    } catch (...) {
      if (!has_failed.exchange(true)) failure = std::current_exception();
    }
    // Streamed stores need a full fence to be seen in order.
    std::atomic_thread_fence(std::memory_order_seq_cst);
    is_in_loop = false;
  }

  int64_t count;
  int64_t smallest_range;
  int64_t threads;
  void (*run)(const void*, int64_t, int64_t);
  const void* body;
  std::atomic<int64_t> next{0};
  std::atomic<bool> has_failed{false};
  std::exception_ptr failure{};
};

void RunInTeam(Loop& loop) {
  using Clock = Crowding::Clock;
  has_led_a_team = true;
  const auto start = Clock::now();
  Clock::duration worked{};
  // Always the whole team: a smaller one makes libgomp end the other threads.
#pragma omp parallel num_threads(loop.threads)
  {
    const auto arrival = Clock::now();
    loop.Work();
    if (omp_get_thread_num() == 0) worked = Clock::now() - arrival;
  }
  // There is a barrier at each end.
  if (const auto now = Clock::now(); now - start - worked > Crowding::kStall) {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    crowding.NoteStall(now, usage.ru_nivcsw);
  }
}

bool PrefersPool() {
  // Its threads would inherit this one's single core.
  if (omp_get_proc_bind() != omp_proc_bind_false) return false;
  // A team smaller than torch's would end and start threads at every turn.
  const bool is_capped =
      chosen_count == 0 && omp_get_max_threads() > MostThreads();
  return is_capped || crowding.HoldsAt(Crowding::Clock::now());
}

}  // namespace

int ThreadCount() {
  if (MayHaveLostThreads() || is_in_loop || omp_in_parallel() != 0) return 1;
  const int chosen = chosen_count.load(std::memory_order_relaxed);
  return chosen > 0 ? chosen : Min(omp_get_max_threads(), MostThreads());
}

void detail::Share(int64_t count, int64_t smallest_range,
                   void (*run)(const void*, int64_t, int64_t),
                   const void* body) {
  const int threads = ThreadCount();
  if (threads == 1) return run(body, 0, count);
  Loop loop{count, smallest_range, threads, run, body};
  if (PrefersPool()) {
    RunInPool(
        threads - 1, [](void* erased) { static_cast<Loop*>(erased)->Work(); },
        &loop);
  } else {
    RunInTeam(loop);
  }
  if (loop.failure) std::rethrow_exception(loop.failure);
}

#else

int ThreadCount() { return 1; }

void detail::Share(int64_t count, int64_t /*smallest_range*/,
                   void (*run)(const void*, int64_t, int64_t),
                   const void* body) {
  run(body, 0, count);
}

#endif

}  // namespace infini::ops::cpu
