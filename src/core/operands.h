#ifndef INFINI_OPS_CORE_OPERANDS_H_
#define INFINI_OPS_CORE_OPERANDS_H_

// The checks on a call's tensors that hold for every operator.

#include <cstdint>
#include <optional>

#include "infini/ops/tensor.h"

namespace infini::ops {

inline constexpr size_t kMaxOperands = 32;

// A tensor argument, or a list of them. It may be absent.
struct Operand {
  enum Use { kRead, kReadFromHostOrDevice, kWrite };

  Operand(const char* name, Span<Tensor> tensors, Use use, uint32_t may_be)
      : name(name), tensors(tensors), use(use), may_be(may_be) {}
  Operand(const char* name, const Tensor& tensor, Use use, uint32_t may_be)
      : Operand(name, Span<Tensor>(&tensor, 1), use, may_be) {}
  Operand(const char* name, const std::optional<Tensor>& tensor, Use use,
          uint32_t may_be)
      : Operand(name, Span<Tensor>(tensor ? &*tensor : nullptr, tensor ? 1 : 0),
                use, may_be) {}

  const char* name;
  Span<Tensor> tensors;
  Use use;
  // Bit i lets it be the very same view as operand i: the call is in place.
  uint32_t may_be;
};

// What memory a written tensor may share with the call's other tensors.
enum class Aliasing {
  kDeclared,  // Only what its `may_be` names.
  kAny,       // The implementation sees to it.
};

// The device of the first tensor.
Device DeviceOf(Span<Operand> operands);

// Requires addressable tensors on `device`, and written ones that overlap
// neither themselves nor, beyond what `aliasing` allows, the others. Returns
// whether there is any element to write.
bool CheckOperands(Span<Operand> operands, Device device, Aliasing aliasing);

}  // namespace infini::ops

#endif  // INFINI_OPS_CORE_OPERANDS_H_
