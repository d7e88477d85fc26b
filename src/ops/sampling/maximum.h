#ifndef INFINI_OPS_OPS_SAMPLING_MAXIMUM_H_
#define INFINI_OPS_OPS_SAMPLING_MAXIMUM_H_

// `argmax` as kernels see it.

#include "core/loop_nest.h"

namespace infini::ops {

struct ArgmaxArgs;

struct MaximumSearch {
  enum Operand { kOut, kInput };

  LoopNest<2> rows;
  LoopNest<1> elements;  // Of one row.
};

MaximumSearch Lower(const ArgmaxArgs& args);

// The best element so far. NaN beats every number, and the lower index a tie.
template <typename T>
struct Candidate {
  INFINI_OPS_HOST_DEVICE bool Beats(const Candidate& other) const {
    const bool is_nan = !(value == value);
    const bool other_is_nan = !(other.value == other.value);
    if (is_nan != other_is_nan) return is_nan;
    return value > other.value ||
           (!(value < other.value) && index < other.index);
  }

  T value;
  int64_t index;
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_SAMPLING_MAXIMUM_H_
