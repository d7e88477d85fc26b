#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_TEAMS_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_TEAMS_H_

#include <numeric>

namespace infini::ops::nvidia::sm90 {

// Where keys are split, neighbouring blocks take neighbouring KV heads in step.
struct Teams {
  int size;  // A power of two.
  int count;
};

// A block for each multiprocessor, of which MPS may leave only a few.
constexpr Teams TeamsFor(int kv_heads, int multiprocessors) {
  constexpr int kLargestTeam = 8;
  int size = std::gcd(kv_heads, kLargestTeam);
  while (size > multiprocessors) size /= 2;
  return {size, multiprocessors / size};
}

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_TEAMS_H_
