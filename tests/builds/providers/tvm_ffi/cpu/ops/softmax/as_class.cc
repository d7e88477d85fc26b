#include "as_class.h"

#include "linked/tvm_ffi/call.h"

extern "C" infini::ops::linked::tvm_ffi::Function __tvm_ffi_softmax;

namespace infini::ops {

void Operator<Softmax, Device::Type::kCpu, 17>::operator()(
    const Tensor input, int64_t /*dim*/, std::optional<DataType> /*dtype*/,
    Tensor out) const {
  linked::tvm_ffi::Call({out.device(), stream_}, __tvm_ffi_softmax,
                        {input, out, reinterpret_cast<int64_t>(stream_)});
}

}  // namespace infini::ops
