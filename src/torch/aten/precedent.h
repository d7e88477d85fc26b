// Many of ATen's functions write before they have made all their checks. A call
// like one that has succeeded, in all but its tensors' values, will pass them.

#ifndef INFINI_OPS_TORCH_ATEN_PRECEDENT_H_
#define INFINI_OPS_TORCH_ATEN_PRECEDENT_H_

#include <cstdint>

#include "torch/aten/function.h"

namespace infini::ops::aten {

class Precedent {
 public:
  Precedent(const c10::OperatorHandle& function, Arguments arguments);

  // Whether the call may write some of its output, and then raise.
  bool MayFailMidway() const { return may_fail_midway_; }

  void NoteSuccess() const;

 private:
  bool may_fail_midway_ = false;
  uint64_t fingerprint_ = 0;  // 0 where a success would prove nothing new.
};

}  // namespace infini::ops::aten

#endif  // INFINI_OPS_TORCH_ATEN_PRECEDENT_H_
