#include <tvm/ffi/extra/c_env_api.h>
#include <string>

#include "core/fail.h"
#include "linked/tvm_ffi/call.h"

namespace infini::ops::linked::tvm_ffi {

namespace {

constexpr size_t kMostArguments = 32;

DLDevice ToDLPack(Device device) {
  return {device.type() == Device::Type::kCpu ? kDLCPU : kDLCUDA,
          device.index()};
}

DLDataType ToDLPack(DataType dtype) {
  constexpr detail::ByDataType<uint8_t> kCodes{
      {kDLInt, kDLInt, kDLInt, kDLInt, kDLUInt, kDLUInt, kDLUInt, kDLUInt,
       kDLFloat, kDLBfloat, kDLFloat, kDLFloat, kDLBool, kDLFloat8_e4m3fn,
       kDLFloat8_e5m2}};
  return {kCodes.at(dtype), static_cast<uint8_t>(8 * kDataTypeToSize.at(dtype)),
          1};
}

[[noreturn]] void ThrowRaised() {
  TVMFFIObjectHandle error = nullptr;
  TVMFFIErrorMoveFromRaised(&error);
  if (error == nullptr) FailBackend("the provider failed without saying why");
  const TVMFFIErrorCell& cell = *TVMFFIErrorGetCellPtr(error);
  const std::string kind(cell.kind.data, cell.kind.size);
  const std::string message(cell.message.data, cell.message.size);
  TVMFFIObjectDecRef(error);
  if (kind == "TypeError") FailType(message);
  if (kind == "ValueError") FailValue(message);
  FailBackend(kind, ": ", message);
}

}  // namespace

Argument::Argument(bool value) : Argument(int64_t{value}) {
  value_.type_index = kTVMFFIBool;
}

Argument::Argument(int64_t value) {
  value_.type_index = kTVMFFIInt;
  value_.v_int64 = value;
}

Argument::Argument(double value) {
  value_.type_index = kTVMFFIFloat;
  value_.v_float64 = value;
}

Argument::Argument(const Tensor& tensor)
    : shape_(tensor.shape()), strides_(tensor.strides()) {
  value_.type_index = kTVMFFIDLTensorPtr;
  tensor_ = {tensor.data(), ToDLPack(tensor.device()),
             static_cast<int32_t>(tensor.ndim()), ToDLPack(tensor.dtype())};
}

TVMFFIAny Argument::Packed() const {
  TVMFFIAny packed = value_;
  if (packed.type_index == kTVMFFIDLTensorPtr) {
    tensor_.shape = const_cast<int64_t*>(shape_.data());
    tensor_.strides = const_cast<int64_t*>(strides_.data());
    packed.v_ptr = &tensor_;
  }
  return packed;
}

void Call(const Context& context, Function function,
          std::initializer_list<Argument> arguments) {
  if (arguments.size() > kMostArguments)
    FailBackend("an adapter passes too many arguments");
  TVMFFIAny packed[kMostArguments];
  int32_t count = 0;
  for (const Argument& argument : arguments)
    packed[count++] = argument.Packed();

  const DLDevice device = ToDLPack(context.device);
  void* previous = nullptr;
  if (TVMFFIEnvSetStream(device.device_type, device.device_id, context.stream,
                         &previous) != 0)
    ThrowRaised();
  TVMFFIAny result{};
  const int status = function(nullptr, packed, count, &result);
  TVMFFIEnvSetStream(device.device_type, device.device_id, previous, nullptr);
  if (status != 0) ThrowRaised();
  if (result.type_index >= kTVMFFIStaticObjectBegin)
    TVMFFIObjectDecRef(result.v_obj);
}

}  // namespace infini::ops::linked::tvm_ffi
