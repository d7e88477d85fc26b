#ifndef INFINI_OPS_COMPAT_DEVICE_RUNTIME_H_
#define INFINI_OPS_COMPAT_DEVICE_RUNTIME_H_

#include <cstddef>

#include "infini/ops/device.h"
#include "infini/ops/export.h"

namespace infini::ops {
namespace detail {

struct INFINI_OPS_API DeviceMemory {
  enum MemcpyKind {
    kMemcpyHostToHost,
    kMemcpyHostToDevice,
    kMemcpyDeviceToHost,
    kMemcpyDeviceToDevice,
  };

  static void Allocate(Device::Type platform, void** data, std::size_t size);
  static void Free(Device::Type platform, void* data);
  static void Copy(Device::Type platform, void* to, const void* from,
                   std::size_t size, MemcpyKind kind);
  static void Fill(Device::Type platform, void* data, int byte,
                   std::size_t size);
  static void Synchronize(Device::Type platform);
};

}  // namespace detail

// Plain memory calls on a platform's current device, in the order of its
// default stream. They return `kSuccess`, or throw.
template <auto kPlatform>
struct Runtime : private detail::DeviceMemory {
  using Stream = void*;
  using DeviceMemory::kMemcpyDeviceToDevice, DeviceMemory::kMemcpyDeviceToHost,
      DeviceMemory::kMemcpyHostToDevice, DeviceMemory::kMemcpyHostToHost,
      DeviceMemory::MemcpyKind;

  static constexpr Device::Type kDeviceType = detail::ToOurs(kPlatform);
  static constexpr int kSuccess = 0;
  static constexpr MemcpyKind MemcpyHostToDevice = kMemcpyHostToDevice;
  static constexpr MemcpyKind MemcpyDeviceToHost = kMemcpyDeviceToHost;

  template <typename T>
  static int Malloc(T** data, std::size_t size) {
    void* memory = nullptr;
    Allocate(kDeviceType, &memory, size);
    *data = static_cast<T*>(memory);
    return kSuccess;
  }
  static int Free(void* data) {
    DeviceMemory::Free(kDeviceType, data);
    return kSuccess;
  }
  static int Memcpy(void* to, const void* from, std::size_t size,
                    MemcpyKind kind) {
    Copy(kDeviceType, to, from, size, kind);
    return kSuccess;
  }
  static int Memset(void* data, int byte, std::size_t size) {
    Fill(kDeviceType, data, byte, size);
    return kSuccess;
  }
  static int DeviceSynchronize() {
    Synchronize(kDeviceType);
    return kSuccess;
  }
};

}  // namespace infini::ops

#endif  // INFINI_OPS_COMPAT_DEVICE_RUNTIME_H_
