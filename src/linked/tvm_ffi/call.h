// Calling TVM FFI functions through the C ABI, which alone is stable.

#ifndef INFINI_OPS_LINKED_TVM_FFI_CALL_H_
#define INFINI_OPS_LINKED_TVM_FFI_CALL_H_

#include <dlpack/dlpack.h>
#include <tvm/ffi/c_api.h>
#include <initializer_list>
#include <optional>

#include "core/context.h"
#include "infini/ops/tensor.h"

namespace infini::ops::linked::tvm_ffi {

// The type of an exported `__tvm_ffi_<name>`.
using Function = int(void* handle, const TVMFFIAny* arguments, int32_t count,
                     TVMFFIAny* result);

// One of the kinds of value that providers take.
class Argument {
 public:
  Argument(std::nullopt_t /*none*/) {}
  Argument(bool value);
  Argument(int64_t value);
  Argument(double value);
  Argument(const Tensor& tensor);

  // Valid for as long as this is.
  TVMFFIAny Packed() const;

 private:
  TVMFFIAny value_{};
  Dims<int64_t> shape_;
  Dims<int64_t> strides_;
  mutable DLTensor tensor_{};
};

// Runs `function` on the context's stream. Its errors become ours.
void Call(const Context& context, Function function,
          std::initializer_list<Argument> arguments);

}  // namespace infini::ops::linked::tvm_ffi

#endif  // INFINI_OPS_LINKED_TVM_FFI_CALL_H_
