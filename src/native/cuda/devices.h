#ifndef INFINI_OPS_NATIVE_CUDA_DEVICES_H_
#define INFINI_OPS_NATIVE_CUDA_DEVICES_H_

#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include "core/context.h"
#include "infini/ops/runtime.h"

namespace infini::ops::cuda {

inline constexpr int kMaxDevices = 64;

void ListDevices(std::vector<DeviceInfo>& devices);

int MultiprocessorCount(const Context& context);

// Such as 90, unless `INFINI_OPS_MAX_CUDA_ARCH` is lower. It is 90 only on
// Hopper, since sm_90a code runs nowhere else. Fails on a device that the
// kernels were not built for.
int ArchitectureOf(const Context& context);

// The id of the graph capture that the context's stream is in.
std::optional<uint64_t> CaptureOf(const Context& context);

// Waits for the context's stream, and then copies device memory to the host.
void ReadWhenReady(const Context& context, const void* from, void* to,
                   size_t size);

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
