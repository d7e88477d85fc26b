#ifndef INFINI_OPS_CORE_DISPATCH_H_
#define INFINI_OPS_CORE_DISPATCH_H_

// The way from a front end to a kernel. The generated table fills these types.

#include <cstddef>
#include <vector>

#include "core/context.h"
#include "core/operands.h"
#include "infini/ops/operator.h"

namespace infini::ops {

// `args` points at the `Args` struct of the form that is called.
using ErasedKernel = void (*)(const Context& context, const void* args);
using ErasedCheck = void (*)(const void* args);

struct Implementation {
  Device::Type platform;
  std::size_t slot;
  ErasedKernel kernel;
  // An ATen function has its own rules, which allow more than ours.
  bool checks_itself = false;
};

// One `Args` struct of an operator, and all that serves it.
struct Form {
  const char* name;        // As in Python: "special_erfinv".
  const char* class_name;  // As in C++: "special::Erfinv".
  Aliasing aliasing;
  ErasedCheck check;  // Null where the implementation does the checking.
  Span<Implementation> implementations;  // By ascending slot.
  bool is_automatic;  // A call that names no slot takes the first willing one.
};

template <typename Args, void (*kCheck)(const Args&)>
void EraseCheck(const void* args) {
  kCheck(*static_cast<const Args*>(args));
}

template <typename Args, void (*kKernel)(const Context&, const Args&)>
void EraseKernel(const Context& context, const void* args) {
  kKernel(context, *static_cast<const Args*>(args));
}

void Dispatch(const Form& form, const CallOptions& options,
              Span<Operand> operands, const void* args);

template <std::size_t kCount>
void Dispatch(const Form& form, const CallOptions& options,
              const Operand (&operands)[kCount], const void* args) {
  static_assert(kCount <= kMaxOperands);
  Dispatch(form, options, Span<Operand>(operands), args);
}

std::vector<std::size_t> ActiveSlots(Span<const Form*> forms,
                                     Device::Type platform);

// Rethrows the exception in flight as an `Error` that names the operator.
[[noreturn]] void RethrowFrom(const Form& form);

}  // namespace infini::ops

#endif  // INFINI_OPS_CORE_DISPATCH_H_
