// A few of ATen's functions trust their arguments so far as to write out of
// bounds, or leave their output unwritten.

#ifndef INFINI_OPS_TORCH_ATEN_SAFEGUARDS_H_
#define INFINI_OPS_TORCH_ATEN_SAFEGUARDS_H_

#include <ATen/core/function_schema.h>
#include <ATen/core/stack.h>

namespace infini::ops::aten {

// Throws for arguments that would do harm, or changes them to ones that mean
// the same.
void Safeguard(const c10::FunctionSchema& schema, torch::jit::Stack& stack);

}  // namespace infini::ops::aten

#endif  // INFINI_OPS_TORCH_ATEN_SAFEGUARDS_H_
