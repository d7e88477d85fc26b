#pragma once

#include <acl/acl.h>
#include <stand_in/stream.h>

extern int queued_launches;

namespace c10_npu {

struct NPUStream : stand_in::VendorStream<c10::kPrivateUse1> {
  aclrtStream stream() const {
    queued_launches = 0;
    return handle;
  }
};

inline NPUStream getDefaultNPUStream(c10::DeviceIndex device) {
  return {{nullptr, device}};
}
inline NPUStream getCurrentNPUStream(c10::DeviceIndex device) {
  return getDefaultNPUStream(device);
}
inline NPUStream getStreamFromExternal(aclrtStream stream,
                                       c10::DeviceIndex device) {
  return {NPUStream::External(stream, device)};
}

}  // namespace c10_npu
