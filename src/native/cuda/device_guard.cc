#include "native/cuda/device_guard.h"
#include "native/cuda/devices.h"
#include "native/cuda/vendor.h"

namespace infini::ops::cuda {

namespace {

bool HasOneDevice() {
  static const bool kHasOne = [] {
    int count = 0;
    return cudaGetDeviceCount(&count) == cudaSuccess && count == 1;
  }();
  return kHasOne;
}

}  // namespace

DeviceGuard::DeviceGuard(int index) : index_(index) {
  if (index == 0 && HasOneDevice()) return;
  Require(index >= 0 && index < kMaxDevices, "a device's index must be below ",
          kMaxDevices, ", got ", index);
  CheckStatus(cudaGetDevice(&previous_), "finding the current device");
  if (previous_ != index)
    CheckStatus(cudaSetDevice(index), "selecting the device");
}

DeviceGuard::~DeviceGuard() {
  if (previous_ != index_) cudaSetDevice(previous_);
}

}  // namespace infini::ops::cuda
