#ifndef INFINI_OPS_OPS_SAMPLING_DRAWS_H_
#define INFINI_OPS_OPS_SAMPLING_DRAWS_H_

#include "ops/sampling/philox.h"
#include "ops/sampling/rows.h"

namespace infini::ops {

// A draw has independent bits for each purpose, so that one seed can serve a
// draft model and its verifier.
enum class Purpose : uint32_t { kToken, kAcceptance, kReplacement };

// A call's random numbers.
struct Draws {
  Draws() = default;
  // Without a seed, it takes a fresh one.
  Draws(const TensorOr<int64_t>& given_seed,
        const TensorOr<int64_t>& given_offset);

  // Draws are numbered within their row if it has a stream of its own, and
  // otherwise within the call.
  INFINI_OPS_HOST_DEVICE uint64_t BitsOf(int64_t row, int64_t in_row,
                                         int64_t in_call,
                                         Purpose purpose) const {
    return BitsFrom(seed[row], offset[row], in_row, in_call, purpose);
  }

  INFINI_OPS_HOST_DEVICE uint64_t BitsFrom(uint64_t row_seed,
                                           uint64_t row_offset, int64_t in_row,
                                           int64_t in_call,
                                           Purpose purpose) const {
    return Philox(row_seed, row_offset + (is_by_row ? in_row : in_call),
                  static_cast<uint32_t>(purpose));
  }

  RowIntegers seed;
  RowIntegers offset;
  bool is_by_row = false;
};

// A point within `total`, each as likely as the next.
INFINI_OPS_HOST_DEVICE uint64_t PointWithin(uint64_t total, uint64_t bits) {
  return static_cast<uint64_t>(static_cast<__uint128_t>(bits) * total >> 64);
}

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_SAMPLING_DRAWS_H_
