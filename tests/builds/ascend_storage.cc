// Says what kind of storage backs a tensor of Ascend's, and one of the CPU's.

#include <torch_npu/csrc/core/NPUStorageImpl.h>

#include <cstdio>

#include "torch/bridge/tensors.h"

int queued_launches = 0;

int main() {
  using namespace infini::ops;  // NOLINT(google-build-using-namespace)
  float data[6] = {};
  for (const Device device : {Device(Device::Type::kAscend, 1), Device()}) {
    const at::Tensor view = aten::ToTorch(
        Tensor(data, Tensor::Shape{2, 3}, DataType::kFloat32, device));
    auto* const storage = view.storage().unsafeGetStorageImpl();
    std::printf("%s, %zu bytes\n",
                dynamic_cast<torch_npu::NPUStorageImpl*>(storage)
                    ? "torch_npu's"
                    : "plain",
                view.data_ptr() == data ? storage->nbytes() : 0);
  }
}
