// Losses with a weight for each element, as `torch.nn.functional` has them.

#include <ATen/core/dispatch/Dispatcher.h>

#include "core/fail.h"
#include "torch/aten/arguments.h"
#include "torch/aten/stack.h"
#include "torch/bridge/tensors.h"

namespace infini::ops::aten {

void CallWeighted(Function& loss, const std::optional<Tensor>& weight,
                  MeanBy mean_by, Arguments arguments) {
  if (!weight) return loss.Call(arguments);
  const Tensor& input = TensorNamed(arguments, "self");
  Require(weight->shape() == input.shape(), "`weight` must have shape ",
          input.shape(), ", got ", weight->shape());

  const c10::FunctionSchema& schema = loss.handle().schema();
  torch::jit::Stack stack = MakeStack(schema, arguments);
  const at::Tensor out = stack.back().toTensor();
  const at::Tensor losses = out.new_empty({0});
  stack.back() = losses;
  const int64_t reduction =
      std::exchange(stack[*schema.argumentIndexWithName("reduction")],
                    int64_t{kNoReduction})
          .toInt();
  loss.handle().callBoxed(stack);

  const at::Tensor weights = ToTorch(*weight);
  at::Tensor result = losses.mul(weights);
  if (reduction == kSumReduction) result = result.sum();
  if (reduction == kMeanReduction) {
    result = mean_by == MeanBy::kCount ? result.mean()
                                       : result.sum().div(weights.sum());
  }
  RequireFits("out", out, result);
  out.copy_(result);
}

}  // namespace infini::ops::aten
