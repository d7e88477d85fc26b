#ifndef INFINI_OPS_NATIVE_CPU_CROWDING_H_
#define INFINI_OPS_NATIVE_CPU_CROWDING_H_

// Whether other programs are taking cores from our threads. An OpenMP team
// then waits at its barrier for a time slice, many times a small call's work.

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace infini::ops::cpu {

class Crowding {
 public:
  using Clock = std::chrono::steady_clock;

  // Longer than waking a thread, and shorter than a time slice.
  static constexpr std::chrono::microseconds kStall{500};
  static constexpr std::chrono::milliseconds kShortestBackoff{25};
  static constexpr std::chrono::milliseconds kLongestBackoff{2000};
  // Stalls further apart than this cost little.
  static constexpr std::chrono::milliseconds kRecent{100};

  // While it holds, no team should be tried.
  bool HoldsAt(Clock::time_point now) const { return now < until_; }

  // Notes a stall at a barrier, and the process's involuntary context switches
  // so far: without new ones, the work was just uneven.
  void NoteStall(Clock::time_point now, int64_t preemptions) {
    const bool recurs = now < until_ + kRecent && preemptions > preemptions_;
    backoff_ = recurs
                   ? std::clamp(4 * backoff_, kShortestBackoff, kLongestBackoff)
                   : std::chrono::milliseconds{0};
    until_ = now + backoff_;
    preemptions_ = preemptions;
  }

 private:
  Clock::time_point until_ = Clock::time_point::min();
  std::chrono::milliseconds backoff_{0};
  int64_t preemptions_ = 0;
};

}  // namespace infini::ops::cpu

#endif  // INFINI_OPS_NATIVE_CPU_CROWDING_H_
