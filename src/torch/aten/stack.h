#ifndef INFINI_OPS_TORCH_ATEN_STACK_H_
#define INFINI_OPS_TORCH_ATEN_STACK_H_

#include <ATen/core/function_schema.h>
#include <ATen/core/stack.h>

#include "torch/aten/function.h"

namespace infini::ops::aten {

// The arguments in the schema's order. Those that are not given default.
torch::jit::Stack MakeStack(const c10::FunctionSchema& schema,
                            Arguments arguments);

inline bool IsWritten(const c10::Argument& parameter) {
  return parameter.alias_info() != nullptr && parameter.alias_info()->isWrite();
}

// Null if it is not given.
const Argument* Find(Arguments arguments, std::string_view name);

// It must be given.
const Tensor& TensorNamed(Arguments arguments, std::string_view name);

// The view of a written argument that the function is to fill.
at::Tensor OutputNamed(Arguments arguments, std::string_view name);

// Throws unless `result` has the shape and dtype of the output called `name`.
void RequireFits(std::string_view name, const at::Tensor& out,
                 const at::Tensor& result);

}  // namespace infini::ops::aten

#endif  // INFINI_OPS_TORCH_ATEN_STACK_H_
