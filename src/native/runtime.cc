#include "infini/ops/runtime.h"

#include "core/fail.h"

#ifdef INFINI_OPS_WITH_CPU
#include "native/cpu/isa.h"
#include "native/cpu/parallel.h"
#endif
#ifdef INFINI_OPS_WITH_GPU_KERNELS
#include "native/cuda/devices.h"
#endif

namespace infini::ops {

std::vector<DeviceInfo> AvailableDevices() {
  std::vector<DeviceInfo> devices;
#ifdef INFINI_OPS_WITH_CPU
  devices.push_back({Device(), cpu::Describe()});
#endif
#ifdef INFINI_OPS_WITH_GPU_KERNELS
  cuda::ListDevices(devices);
#endif
  return devices;
}

int CpuThreadCount() {
#ifdef INFINI_OPS_WITH_CPU
  return cpu::ThreadCount();
#else
  return 1;
#endif
}

void SetCpuThreadCount(int count) {
  // OpenMP ends the process if it cannot start them all.
  constexpr int kMostThreads = 1024;
  Require(0 <= count && count <= kMostThreads,
          "the thread count must be from 0 to ", kMostThreads, ", got ", count);
#ifdef INFINI_OPS_WITH_CPU
  cpu::SetThreadCount(count);
#endif
}

}  // namespace infini::ops
