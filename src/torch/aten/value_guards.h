// Checks of the integers in tensors, made only on the CPU: on a device, reading
// them would synchronize.

#ifndef INFINI_OPS_TORCH_ATEN_VALUE_GUARDS_H_
#define INFINI_OPS_TORCH_ATEN_VALUE_GUARDS_H_

#include "torch/aten/named_stack.h"

namespace infini::ops::aten {

void RequireRowIndices(const NamedStack& call);
void RequireRowOffsets(const NamedStack& call);
void RequirePivots(const NamedStack& call);
void RequireMultipleInRange(const NamedStack& call);

// The indices count within a plane of `kRank` dimensions. -1 may mean none.
template <size_t kRank, int64_t kLeast>
void RequirePoolIndices(const NamedStack& call);

// The least integer over -1 traps on x86. Over 1, it has the quotient that
// wrapping gives, and the same remainder.
void AvoidOverflowingQuotient(const NamedStack& call);

// The same for `div`, which divides integers only if it is to round.
void AvoidOverflowingDivision(const NamedStack& call);

}  // namespace infini::ops::aten

#endif  // INFINI_OPS_TORCH_ATEN_VALUE_GUARDS_H_
