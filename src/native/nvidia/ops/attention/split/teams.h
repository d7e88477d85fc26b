#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SPLIT_TEAMS_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SPLIT_TEAMS_H_

#include <numeric>

namespace infini::ops::nvidia {

// Where keys are split, neighbouring blocks take neighbouring tiles of a
// sequence in step. Those read the same keys, or neighbouring KV heads.
struct Teams {
  int size;  // A power of two.
  int count;
};

// Of at most `blocks`, which are few if MPS leaves few multiprocessors. Every
// sequence has a multiple of `tiles`.
constexpr Teams TeamsFor(int tiles, int blocks) {
  constexpr int kLargestTeam = 8;
  int size = std::gcd(tiles, kLargestTeam);
  while (size > blocks) size /= 2;
  return {size, blocks / size};
}

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SPLIT_TEAMS_H_
