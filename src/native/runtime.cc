#include "infini/ops/runtime.h"

#ifdef INFINI_OPS_WITH_CPU
#include "native/cpu/isa.h"
#endif
#ifdef INFINI_OPS_WITH_NVIDIA
#include "native/cuda/devices.h"
#endif

namespace infini::ops {

std::vector<DeviceInfo> AvailableDevices() {
  std::vector<DeviceInfo> devices;
#ifdef INFINI_OPS_WITH_CPU
  devices.push_back({Device(), cpu::Describe()});
#endif
#ifdef INFINI_OPS_WITH_NVIDIA
  cuda::ListDevices(devices);
#endif
  return devices;
}

}  // namespace infini::ops
