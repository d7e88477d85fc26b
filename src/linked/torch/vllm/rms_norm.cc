#include "infini/ops/operators/rms_norm.h"
#include "linked/torch/vllm/rows.h"

namespace infini::ops::linked::vllm {

void RmsNorm(const Context& /*context*/, const RmsNormArgs& args) {
  static const auto kFunction =
      c10::Dispatcher::singleton().findSchemaOrThrow("_C::rms_norm", "");
  if (args.weight.dtype() != args.input.dtype()) {
    FailUnsupported("vLLM takes a `weight` of the input's dtype, got ",
                    args.weight.dtype());
  }
  if (args.weight_offset != 0) FailUnsupported("vLLM takes no `weight_offset`");
  CallOnRows(kFunction, args.out, args.input, Dense(aten::ToTorch(args.weight)),
             double{args.eps});
}

}  // namespace infini::ops::linked::vllm
