#pragma once

#include <cnrt.h>
#include <stand_in/stream.h>

namespace torch_mlu {

using MLUStream = stand_in::VendorStream<c10::kPrivateUse1>;

inline MLUStream getStreamFromExternal(cnrtQueue_t queue,
                                       c10::DeviceIndex device) {
  return MLUStream::External(queue, device);
}

}  // namespace torch_mlu
