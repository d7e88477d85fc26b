// What a thin kernel is given.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_TASK_H_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_TASK_H_

#include "native/nvidia/product/factors.h"

namespace infini::ops::nvidia::thin {

template <typename Format, typename Epilogue>
struct Task {
  using Input = typename Format::Input;

  Task(const Context& context, const Factors& factors, const Format& weight,
       const Epilogue& epilogue)
      : weight(weight),
        input(factors.input.data<Input>()),
        input_stride(factors.input.stride(0)),
        norm_weight(factors.norm_weight ? factors.norm_weight->data<Input>()
                                        : nullptr),
        eps(factors.eps),
        tokens(static_cast<int>(factors.tokens())),
        outputs(static_cast<int>(factors.outputs())),
        depth(static_cast<int>(factors.depth())),
        is_weight_settled(factors.IsWeightSettled(context)),
        epilogue(epilogue) {}

  Format weight;
  const Input* input;
  int64_t input_stride;
  const Input* norm_weight;
  float eps;
  int tokens;
  int outputs;
  int depth;
  bool is_weight_settled;
  bool relays = false;
  Epilogue epilogue;
};

}  // namespace infini::ops::nvidia::thin

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_TASK_H_
