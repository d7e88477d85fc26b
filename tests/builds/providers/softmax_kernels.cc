// A TVM FFI provider. Like FlashInfer's modules, it is not linked to the
// runtime that it calls.

#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/extra/c_env_api.h>
#include <tvm/ffi/function.h>

#include <algorithm>
#include <cmath>

namespace {

void Softmax(tvm::ffi::TensorView input, tvm::ffi::TensorView out,
             int64_t stream) {
  if (TVMFFIEnvGetStream(kDLCPU, 0) != reinterpret_cast<void*>(stream))
    TVM_FFI_THROW(RuntimeError) << "the wrong stream";
  if (input.ndim() > 8) TVM_FFI_THROW(ValueError) << "too many dimensions";
  const int64_t width = input.size(input.ndim() - 1);
  for (int64_t first = 0; first < input.numel(); first += width) {
    const float* const x = static_cast<float*>(input.data_ptr()) + first;
    const double largest = *std::max_element(x, x + width);
    double total = 0;
    for (int64_t i = 0; i < width; ++i) total += std::exp(x[i] - largest);
    for (int64_t i = 0; i < width; ++i)
      static_cast<float*>(out.data_ptr())[first + i] =
          std::exp(x[i] - largest) / total;
  }
}

}  // namespace

TVM_FFI_DLL_EXPORT_TYPED_FUNC(softmax, Softmax);
