#ifndef INFINI_OPS_NATIVE_CUDA_DEVICE_GUARD_H_
#define INFINI_OPS_NATIVE_CUDA_DEVICE_GUARD_H_

#include "core/context.h"

namespace infini::ops::cuda {

// Makes a device current for as long as it lives.
class DeviceGuard {
 public:
  explicit DeviceGuard(int index);
  DeviceGuard(const DeviceGuard&) = delete;
  DeviceGuard& operator=(const DeviceGuard&) = delete;
  ~DeviceGuard();

 private:
  int index_;
  int previous_ = 0;
};

template <typename Args, void (*kKernel)(const Context&, const Args&)>
void OnDevice(const Context& context, const Args& args) {
  const DeviceGuard guard(context.device.index());
  kKernel(context, args);
}

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_DEVICE_GUARD_H_
