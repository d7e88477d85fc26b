#ifndef INFINI_OPS_RUNTIME_H_
#define INFINI_OPS_RUNTIME_H_

// What this build is, and what it finds on this machine.

#include <string>
#include <string_view>
#include <vector>

#include "infini/ops/device.h"
#include "infini/ops/export.h"

namespace infini::ops {

struct DeviceInfo {
  Device device;
  std::string description;
};

INFINI_OPS_API std::string_view Version();

// The platforms that this build has back ends for.
INFINI_OPS_API std::vector<Device::Type> BuiltPlatforms();

// The devices of those platforms that are present.
INFINI_OPS_API std::vector<DeviceInfo> AvailableDevices();

// The threads that CPU kernels use: unless a count is set, `OMP_NUM_THREADS`,
// or else OpenMP's count, within a container's CPU quota.
INFINI_OPS_API int CpuThreadCount();

// Sets it for the whole process, to at most 1024. 0 restores the default.
INFINI_OPS_API void SetCpuThreadCount(int count);

}  // namespace infini::ops

#endif  // INFINI_OPS_RUNTIME_H_
