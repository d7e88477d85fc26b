// The value types of the public interface.

#include <infini/ops.h>

#include <vector>

#include "expect.h"

namespace infini::ops {
namespace {

using testing::Expect;
using testing::ExpectError;

void DataTypesKeepTheirNumbers() {
  Expect(static_cast<int>(DataType::kInt8) == 0);
  Expect(static_cast<int>(DataType::kFloat64) == 11);
  Expect(kDataTypeToSize.at(DataType::kBFloat16) == 2);
  Expect(kDataTypeToDesc.at(DataType::kUInt16) == "uint16");
  Expect(kStringToDataType.at("bool") == DataType::kBool);
  ExpectError(Error::Code::kInvalidType, "complex64",
              [] { kStringToDataType.at("complex64"); });
}

void DevicesHaveNames() {
  Expect(Device() == Device::Type::kCpu);
  Expect(Device(Device::Type::kNvidia, 1) != Device::Type::kNvidia);
  Expect(Device(Device::Type::kMoore, 2).ToString() == "moore:2");
  Expect(Device::TypeFromString("ascend") == Device::Type::kAscend);
  ExpectError(Error::Code::kInvalidValue, "tpu",
              [] { Device::TypeFromString("tpu"); });
}

void TensorsAreRowMajorFloatsByDefault() {
  float data[24] = {};
  const Tensor x(data, {2, 3, 4});
  Expect(x.dtype() == DataType::kFloat32 && x.device() == Device());
  Expect(x.shape() == Tensor::Shape{2, 3, 4});
  Expect(x.strides() == Tensor::Strides{12, 4, 1});
  Expect(x.ndim() == 3 && x.numel() == 24 && x.element_size() == 4);
  Expect(x.size(-1) == 4 && x.stride(-3) == 12);
  Expect(x.IsContiguous() && !x.HasBroadcastDim());
  Expect(x[1].data() == data + 12 && x[-1].data() == data + 12);
  Expect(x[0].T().strides() == Tensor::Strides{1, 4});
  Expect(!x[0].T().IsContiguous());
  Expect(Tensor(data, {2, 3}, DataType::kInt32, {}, {0, 1}).HasBroadcastDim());
  ExpectError(Error::Code::kInvalidValue, "no dimension 3", [&] { x.size(3); });
  ExpectError(Error::Code::kInvalidValue, "index 2", [&] { x[2]; });
  ExpectError(Error::Code::kInvalidValue, "at most 16",
              [&] { Tensor(data, std::vector<int>(17, 1)); });
}

struct ForeignView {
  const float* data() const { return values; }
  static std::vector<int> shape() { return {2}; }
  static std::vector<int> strides() { return {2}; }
  static DataType dtype() { return DataType::kFloat32; }
  static Device device() { return {}; }

  float values[4] = {};
};

void AnyViewConverts() {
  const ForeignView view;
  const Tensor x = view;
  Expect(x.data() == view.values && x.size(0) == 2 && x.stride(0) == 2);
}

void HandlesAndConfigsClone() {
  int memory = 0;
  Handle handle;
  Expect(!handle.stream() && !handle.workspace() &&
         handle.workspace_size_in_bytes() == 0);
  handle.set_workspace(&memory);
  Expect(handle.Clone()->workspace() == &memory);

  Config config;
  Expect(config.implementation_index() == 0);
  config.set_implementation_index(8);
  Expect(config.Clone()->implementation_index() == 8);
}

}  // namespace
}  // namespace infini::ops

int main() {
  infini::ops::DataTypesKeepTheirNumbers();
  infini::ops::DevicesHaveNames();
  infini::ops::TensorsAreRowMajorFloatsByDefault();
  infini::ops::AnyViewConverts();
  infini::ops::HandlesAndConfigsClone();
  return testing::failures;
}
