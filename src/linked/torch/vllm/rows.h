#ifndef INFINI_OPS_LINKED_TORCH_VLLM_ROWS_H_
#define INFINI_OPS_LINKED_TORCH_VLLM_ROWS_H_

#include <ATen/core/dispatch/Dispatcher.h>

#include "core/fail.h"
#include "linked/torch/dense.h"

namespace infini::ops::linked::vllm {

// Calls `function(out, input, more...)` on dense matrices of the tensors' rows.
template <typename... More>
void CallOnRows(const c10::OperatorHandle& function, const Tensor& out,
                const Tensor& input, const More&... more) {
  if (input.dtype() == DataType::kFloat64)
    FailUnsupported("vLLM takes no float64");
  if (out.size(-1) % 8 != 0)
    FailUnsupported("vLLM takes rows of a multiple of 8 outputs, got ",
                    out.size(-1));
  const at::Tensor given = aten::ToTorch(out);
  const at::Tensor result = Dense(given);
  const auto rows = [](const at::Tensor& tensor) {
    return tensor.view({-1, tensor.size(-1)});
  };
  torch::jit::Stack stack{rows(result), rows(Dense(aten::ToTorch(input))),
                          more...};
  function.callBoxed(stack);
  if (!result.is_same(given)) given.copy_(result);
}

}  // namespace infini::ops::linked::vllm

#endif  // INFINI_OPS_LINKED_TORCH_VLLM_ROWS_H_
