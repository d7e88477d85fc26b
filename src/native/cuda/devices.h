#ifndef INFINI_OPS_NATIVE_CUDA_DEVICES_H_
#define INFINI_OPS_NATIVE_CUDA_DEVICES_H_

#include <mutex>
#include <vector>

#include "core/context.h"
#include "infini/ops/runtime.h"

namespace infini::ops::cuda {

inline constexpr int kMaxDevices = 64;

void ListDevices(std::vector<DeviceInfo>& devices);

int MultiprocessorCount(const Context& context);

// Such as 90, unless `INFINI_OPS_MAX_CUDA_ARCH` is lower. Fails on a device
// that the kernels were not built for.
int ArchitectureOf(const Context& context);

// Whether the context's stream is being captured into a graph.
bool IsCapturing(const Context& context);

// Lets this thread make, while it lives, calls that a capture would forbid.
class RelaxedCapture {
 public:
  RelaxedCapture();
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture();

 private:
  int previous_mode_;
};

// A value for each device, made on first use, which may be during a capture.
template <typename T>
class PerDevice {
 public:
  template <typename Make>
  const T& Get(const Context& context, Make make) {
    const int index = context.device.index();
    std::call_once(made_[index], [&] {
      const RelaxedCapture relaxed;
      values_[index] = make();
    });
    return values_[index];
  }

 private:
  std::once_flag made_[kMaxDevices];
  T values_[kMaxDevices] = {};
};

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_DEVICES_H_
