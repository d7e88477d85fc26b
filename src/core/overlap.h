#ifndef INFINI_OPS_CORE_OVERLAP_H_
#define INFINI_OPS_CORE_OVERLAP_H_

// Whether views share memory. The answers are exact for whatever slicing and
// transposing can make. A layout so tangled that a bounded search cannot decide
// it counts as not overlapping.

#include "infini/ops/tensor.h"

namespace infini::ops {

// Whether two elements of a non-empty tensor have one address.
bool OverlapsItself(const Tensor& tensor);

// Whether two non-empty tensors have a byte in common.
bool Overlap(const Tensor& a, const Tensor& b);

// Whether each element of `a` lies exactly on its counterpart in `b`.
bool SameElements(const Tensor& a, const Tensor& b);

// Whether writing `out` element by element could change what is yet to be read.
inline bool OverlapsAskew(const Tensor& input, const Tensor& out) {
  return !SameElements(input, out) && Overlap(input, out);
}

}  // namespace infini::ops

#endif  // INFINI_OPS_CORE_OVERLAP_H_
