#pragma once

#include <ATen/core/Tensor.h>
#include <torch_npu/csrc/core/NPUStorageImpl.h>

namespace at_npu::native {

inline at::Tensor from_blob(void* data, at::IntArrayRef sizes,
                            std::optional<c10::Device> device,
                            const at::TensorOptions& options) {
  TORCH_CHECK(device == options.device(), "the device must be named");
  c10::Storage storage(c10::make_intrusive<torch_npu::NPUStorageImpl>(
      c10::StorageImpl::use_byte_size_t(),
      c10::multiply_integers(sizes) * options.dtype().itemsize(),
      c10::DataPtr(data, *device), nullptr, false));
  return at::detail::make_tensor<c10::TensorImpl>(
      std::move(storage), c10::DispatchKeySet(c10::DispatchKey::PrivateUse1),
      options.dtype());
}

}  // namespace at_npu::native
