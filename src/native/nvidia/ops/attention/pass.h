// A kernel's part of one call. A mixed step has two: prefill, and then decode.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_PASS_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_PASS_H_

#include "native/cuda/last_kernel.h"
#include "ops/attention/attention.h"

namespace infini::ops::nvidia {

// What a kernel may do while the one before it still runs.
enum class HeadStart {
  kNone,
  kSchedule,    // Read the lengths and the block table.
  kEverything,  // That kernel is the same call's, and has other sequences.
};

struct Pass {
  INFINI_OPS_HOST_DEVICE bool Takes(const Sequence& sequence) const {
    return sequence.queries >= fewest_queries &&
           sequence.queries <= most_queries;
  }

  int fewest_queries = 1;
  int most_queries = kMaxTokens;
  HeadStart head_start = HeadStart::kNone;
};

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_PASS_H_
