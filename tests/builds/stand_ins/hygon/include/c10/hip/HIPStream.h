#pragma once

#include <stand_in/stream.h>

using hipStream_t = struct ihipStream_t*;

namespace c10::hip {

using HIPStream = stand_in::VendorStream<kHIP>;

inline HIPStream getDefaultHIPStream(DeviceIndex device) {
  return {nullptr, device};
}
inline HIPStream getStreamFromExternal(hipStream_t stream, DeviceIndex device) {
  return HIPStream::External(stream, device);
}

}  // namespace c10::hip
