#include "infini/ops/operators/silu_and_mul.h"
#include "linked/torch/vllm/rows.h"

namespace infini::ops::linked::vllm {

void SiluAndMul(const Context& /*context*/, const SiluAndMulArgs& args) {
  static const auto kFunction =
      c10::Dispatcher::singleton().findSchemaOrThrow("_C::silu_and_mul", "");
  CallOnRows(kFunction, args.out, args.input);
}

}  // namespace infini::ops::linked::vllm
