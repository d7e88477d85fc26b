#pragma once

#include <c10/core/Stream.h>

namespace stand_in {

// A vendor's C10 stream. Its id is its handle, and the default stream's is 0.
template <c10::DeviceType kType>
struct VendorStream {
  static VendorStream External(void* handle, c10::DeviceIndex device) {
    TORCH_CHECK(handle != nullptr, "an external stream must not be null");
    return {handle, device};
  }

  operator c10::Stream() const {
    return c10::Stream(c10::Stream::UNSAFE, {kType, device},
                       reinterpret_cast<c10::StreamId>(handle));
  }

  void* handle;
  c10::DeviceIndex device;
};

}  // namespace stand_in
