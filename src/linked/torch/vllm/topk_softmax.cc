#include "infini/ops/operators/topk_softmax.h"

#include <ATen/core/dispatch/Dispatcher.h>

#include "linked/torch/dense.h"

namespace infini::ops::linked::vllm {

void TopkSoftmax(const Context& /*context*/, const TopkSoftmaxArgs& args) {
  static const auto kFunction = c10::Dispatcher::singleton().findSchemaOrThrow(
      "_moe_C::topk_softmax", "");
  const at::Tensor weights = aten::ToTorch(args.topk_weights);
  const at::Tensor logits = Dense(aten::ToTorch(args.gating_output));
  const auto new_indices = [&] {
    return weights.new_empty(weights.sizes(), at::kInt);
  };
  const at::Tensor dense_weights = Dense(weights);
  const at::Tensor ids = new_indices();
  const at::Tensor sources = new_indices();
  torch::jit::Stack stack{dense_weights,
                          ids,
                          sources,
                          logits,
                          args.renormalize,
                          args.bias
                              ? c10::IValue(Dense(aten::ToTorch(*args.bias)))
                              : c10::IValue()};
  stack.resize(
      kFunction.schema().arguments().size());  // Later ones take `is_padding`.
  kFunction.callBoxed(stack);

  if (args.is_padding)
    ids.masked_fill_(aten::ToTorch(*args.is_padding).ne(0).unsqueeze(1), -1);
  if (!dense_weights.is_same(weights)) weights.copy_(dense_weights);
  aten::ToTorch(args.topk_indices).copy_(ids);
  if (args.token_expert_indices)
    aten::ToTorch(*args.token_expert_indices).copy_(sources);
}

}  // namespace infini::ops::linked::vllm
