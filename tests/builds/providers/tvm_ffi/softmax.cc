#include "infini/ops/operators/softmax.h"
#include "core/fail.h"
#include "linked/tvm_ffi/call.h"

namespace infini::ops::linked::example {

extern "C" tvm_ffi::Function __tvm_ffi_softmax;

void Softmax(const Context& context, const SoftmaxArgs& args) {
  const auto fits = [](const Tensor& tensor) {
    return tensor.dtype() == DataType::kFloat32 && tensor.IsContiguous();
  };
  const auto last = static_cast<int64_t>(args.out.ndim()) - 1;
  if (!fits(args.input) || !fits(args.out) || last < 0 ||
      (args.dim != -1 && args.dim != last)) {
    FailUnsupported(
        "this provider takes the rows of contiguous float32 tensors");
  }
  tvm_ffi::Call(
      context, __tvm_ffi_softmax,
      {args.input, args.out, reinterpret_cast<int64_t>(context.stream)});
}

}  // namespace infini::ops::linked::example
