#include "native/cpu/pool.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <system_error>
#include <thread>

namespace infini::ops::cpu {
namespace {

// A number that threads wait on. A condition variable would not do: glibc's
// can make the notifier wait for a descheduled sleeper.
class Futex {
 public:
  uint32_t value() const { return value_; }

  void Add(int32_t change) { value_ += change; }

  void Wake(int count) {
    if (sleepers_ > 0) syscall(SYS_futex, &value_, FUTEX_WAKE_PRIVATE, count);
  }

  // Polls for about the gap between two calls, with `pause()`, and then sleeps.
  template <typename Pause>
  void WaitWhile(uint32_t old, Pause pause) {
    using Clock = std::chrono::steady_clock;
    const auto deadline = Clock::now() + std::chrono::microseconds(100);
    while (value_ == old && Clock::now() < deadline) pause();
    while (value_ == old) {
      ++sleepers_;
      syscall(SYS_futex, &value_, FUTEX_WAIT_PRIVATE, old, nullptr);
      --sleepers_;
    }
  }

 private:
  std::atomic<uint32_t> value_{0};
  std::atomic<int> sleepers_{0};
};

struct Job {
  void (*work)(void*);
  void* argument;
  std::atomic<int> vacancies;
};

class Pool {
 public:
  void Run(Job& job) {
    const std::unique_lock lock(in_use_, std::try_to_lock);
    if (!lock) return job.work(job.argument);
    const int workers = job.vacancies;
    Grow(workers);
    job_ = &job;
    posted_.Add(1);
    posted_.Wake(workers);
    job.work(job.argument);
    job_ = nullptr;
    while (const uint32_t count = inside_.value())
      inside_.WaitWhile(count, [] {});
  }

 private:
  void Grow(int size) {
    try {
      for (; size_ < size; ++size_) std::thread(&Pool::Serve, this).detach();
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
      // At the limit on threads, those that there are do the work.
    }
  }

  void Serve() {
    pthread_setname_np(pthread_self(), "infiniops");
    while (true) {
      const uint32_t seen = posted_.value();
      // Counted first, so that the job outlives our look at it.
      inside_.Add(1);
      Job* const job = job_;
      if (job != nullptr && job->vacancies-- > 0) job->work(job->argument);
      inside_.Add(-1);
      if (inside_.value() == 0) inside_.Wake(1);
      // Better to lose the core now than in the middle of a job.
      posted_.WaitWhile(seen, std::this_thread::yield);
    }
  }

  std::mutex in_use_;
  int size_ = 0;
  std::atomic<Job*> job_{nullptr};
  alignas(64) Futex posted_;
  alignas(64) Futex inside_;
};

}  // namespace

void RunInPool(int workers, void (*work)(void*), void* argument) {
  // Never destroyed: its threads outlive static destructors.
  static Pool& pool = *new Pool;
  Job job{work, argument, workers};
  pool.Run(job);
}

}  // namespace infini::ops::cpu
